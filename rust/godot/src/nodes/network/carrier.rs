//! A game's own multiplayer peer, as something for Loam's link to ride on.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::classes::{MultiplayerApi, OfflineMultiplayerPeer, SceneMultiplayer};
use godot::global::Error;
use godot::prelude::*;
use loam_link::{Arrival, Carrier};
use loam_protocol::{HOST, PeerId};

use crate::failure::Failure;

/// Tells Loam's packets from those that the game sends with `send_bytes`.
const MARK: &[u8] = b"LOAM";

/// Carries Loam's link over Godot's multiplayer. It uses `send_bytes` and not RPCs, so that the peers' node paths need not agree.
pub struct GodotCarrier {
    api: Gd<SceneMultiplayer>,
    inbox: Rc<RefCell<Inbox>>,
    connections: Vec<(&'static str, Callable)>,
}

#[derive(Default)]
struct Inbox {
    arrivals: VecDeque<Arrival>,
    heard: BTreeSet<PeerId>,
}

impl GodotCarrier {
    pub fn new(api: Option<Gd<MultiplayerApi>>) -> Result<Self, Failure> {
        let is_usable = |api: &Gd<SceneMultiplayer>| {
            api.get_multiplayer_peer().is_some_and(|peer| {
                peer.get_connection_status() != ConnectionStatus::DISCONNECTED
                    && peer.try_cast::<OfflineMultiplayerPeer>().is_err()
            })
        };
        let api = api.and_then(|api| api.try_cast().ok()).filter(is_usable).ok_or_else(|| {
            let fix = "add the node to the tree, and set multiplayer.multiplayer_peer to a server or a client first";
            Failure::new(Error::ERR_UNCONFIGURED, fix)
        })?;
        let is_host = api.get_unique_id() == HOST as i32;
        let mut carrier = Self { api, inbox: Rc::default(), connections: Vec::new() };
        carrier.listen("peer_packet", move |inbox, arguments| {
            let (peer, bytes) = (arguments[0].to::<PeerId>(), arguments[1].to::<PackedByteArray>());
            let datagram = bytes.as_slice().strip_prefix(MARK).filter(|_| is_host || peer == HOST);
            if let Some(datagram) = datagram {
                inbox.heard.insert(peer);
                inbox.arrivals.push_back(Arrival::Datagram(peer, datagram.to_vec()));
            }
        });
        carrier.listen("peer_disconnected", |inbox, arguments| {
            let peer = inbox.heard.take(&arguments[0].to());
            inbox.arrivals.extend(peer.map(Arrival::Lost));
        });
        for signal in ["server_disconnected", "connection_failed"] {
            carrier.listen(signal, |inbox, _| {
                let everyone = std::mem::take(&mut inbox.heard).into_iter().chain([HOST]);
                inbox.arrivals.extend(everyone.map(Arrival::Lost));
            });
        }
        Ok(carrier)
    }

    fn listen(&mut self, signal: &'static str, take: impl Fn(&mut Inbox, &[&Variant]) + 'static) {
        let inbox = self.inbox.clone();
        let callable =
            Callable::from_fn(signal, move |arguments| take(&mut inbox.borrow_mut(), arguments));
        self.api.connect(signal, &callable);
        self.connections.push((signal, callable));
    }

    fn is_connected(&self) -> bool {
        let status = self.api.get_multiplayer_peer().map(|peer| peer.get_connection_status());
        status == Some(ConnectionStatus::CONNECTED)
    }
}

impl Carrier for GodotCarrier {
    fn own_id(&self) -> Option<PeerId> {
        Some(self.api.get_unique_id() as PeerId)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if self.is_connected() && self.api.get_peers().contains(peer as i32) {
            let bytes = PackedByteArray::from([MARK, datagram].concat());
            self.api.send_bytes_ex(&bytes).id(peer as i32).mode(TransferMode::UNRELIABLE).done();
        }
    }

    fn poll(&mut self) -> Option<Arrival> {
        self.inbox.borrow_mut().arrivals.pop_front()
    }
}

impl Drop for GodotCarrier {
    fn drop(&mut self) {
        for (signal, callable) in &self.connections {
            self.api.disconnect(*signal, callable);
        }
    }
}
