//! A game's own multiplayer peer, as something for Loam's link to ride on.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::classes::{MultiplayerApi, SceneMultiplayer};
use godot::global::Error;
use godot::prelude::*;
use loam_link::{Arrival, Carrier};
use loam_protocol::{HOST, PeerId};

use super::peer::is_offline;
use crate::failure::Failure;

/// Tells Loam's packets from those that the game sends with `send_bytes`.
const MARK: &[u8] = b"LOAM";

/// Carries Loam's link over Godot's multiplayer. It uses `send_bytes` and not RPCs, so that the peers' node paths need not agree.
pub struct GodotCarrier {
    api: Gd<SceneMultiplayer>,
    /// The peer that `api` was last seen to have. Holding that would keep its connection open.
    peer: Option<InstanceId>,
    inbox: Rc<RefCell<Inbox>>,
    connections: Vec<(&'static str, Callable)>,
}

#[derive(Default)]
struct Inbox {
    arrivals: VecDeque<Arrival>,
    heard: BTreeSet<PeerId>,
}

impl Inbox {
    fn lose_everyone(&mut self) {
        let everyone = std::mem::take(&mut self.heard).into_iter().chain([HOST]);
        self.arrivals.extend(everyone.map(Arrival::Lost));
    }
}

impl GodotCarrier {
    pub fn new(api: Option<Gd<MultiplayerApi>>) -> Result<Self, Failure> {
        let is_usable = |api: &Gd<SceneMultiplayer>| {
            !is_offline(&api.clone().upcast()) && status_of(api) != ConnectionStatus::DISCONNECTED
        };
        let api = api.and_then(|api| api.try_cast().ok()).filter(is_usable).ok_or_else(|| {
            let fix = "add the node to the tree, and set multiplayer.multiplayer_peer to a server or a client first";
            Failure::new(Error::ERR_UNCONFIGURED, fix)
        })?;
        let is_host = api.get_unique_id() == HOST as i32;
        let mut carrier =
            Self { peer: peer_of(&api), api, inbox: Rc::default(), connections: Vec::new() };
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
            carrier.listen(signal, |inbox, _| inbox.lose_everyone());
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
}

impl Carrier for GodotCarrier {
    fn own_id(&self) -> Option<PeerId> {
        Some(self.api.get_unique_id() as PeerId)
    }

    fn send(&mut self, peer: PeerId, datagram: &[u8]) {
        if status_of(&self.api) == ConnectionStatus::CONNECTED
            && self.api.get_peers().contains(peer as i32)
        {
            let bytes = PackedByteArray::from([MARK, datagram].concat());
            self.api.send_bytes_ex(&bytes).id(peer as i32).mode(TransferMode::UNRELIABLE).done();
        }
    }

    fn poll(&mut self) -> Option<Arrival> {
        let peer = peer_of(&self.api);
        // Godot emits no signal for the connections that go with a peer that is replaced.
        if std::mem::replace(&mut self.peer, peer) != peer {
            self.inbox.borrow_mut().lose_everyone();
        }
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

fn peer_of(api: &Gd<SceneMultiplayer>) -> Option<InstanceId> {
    api.get_multiplayer_peer().map(|peer| peer.instance_id())
}

fn status_of(api: &Gd<SceneMultiplayer>) -> ConnectionStatus {
    api.get_multiplayer_peer()
        .map_or(ConnectionStatus::DISCONNECTED, |it| it.get_connection_status())
}
