//! Godot's own multiplayer, over Loam's connection.

use std::collections::{BTreeSet, VecDeque};

use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::classes::{IMultiplayerPeerExtension, MultiplayerPeerExtension, SceneMultiplayer};
use godot::global::Error;
use godot::prelude::*;
use loam_protocol::{HOST, Packet, PeerId};
use loam_runtime::Joining;

use super::LoamNetwork;
use crate::failure::{Failure, LogFailure};
use crate::nodes::world::LoamWorld;
use crate::nodes::world_link::Weak;

/// Only a peer that nobody polls comes near this. What arrives past it is dropped.
const MAX_INBOX_BYTES: usize = 64 << 20;

/// To Godot, every peer is connected to every other. It is Loam's host that passes packets on, so
/// guests reach one another through a host with no Godot in it too.
#[derive(GodotClass)]
#[class(init, internal, tool, base = MultiplayerPeerExtension)]
pub struct LoamMultiplayerPeer {
    pub is_refusing: bool,
    network: Weak<LoamNetwork>,
    world: Weak<LoamWorld>,
    #[init(val = ConnectionStatus::DISCONNECTED)]
    status: ConnectionStatus,
    own_id: PeerId,
    members: BTreeSet<PeerId>,
    /// The peers that Godot has been told of. It may start to listen after they have joined.
    announced: BTreeSet<PeerId>,
    /// The packets that have arrived, with whether each came reliably.
    inbox: VecDeque<(Packet, bool)>,
    inbox_bytes: usize,
    target: i32,
    channel: i32,
    #[init(val = TransferMode::RELIABLE)]
    mode: TransferMode,
    base: Base<MultiplayerPeerExtension>,
}

impl LoamMultiplayerPeer {
    /// A guest has no number until it is [admitted](Self::admit).
    pub fn open(&mut self, network: &Gd<LoamNetwork>, world: &Gd<LoamWorld>, own: Option<PeerId>) {
        (self.network, self.world) = (Weak::new(Some(network)), Weak::new(Some(world)));
        (self.status, self.own_id) = (ConnectionStatus::CONNECTING, 0);
        own.into_iter().for_each(|own| self.admit(own));
    }

    pub fn admit(&mut self, own_id: PeerId) {
        (self.status, self.own_id) = (ConnectionStatus::CONNECTED, own_id);
    }

    /// Connects a guest to its host alone, so that their games can authenticate each other.
    pub fn meet_host(&mut self, own_id: PeerId) {
        self.admit(own_id);
        self.members.insert(HOST);
        self.announce();
    }

    /// The multiplayer that this is the peer of, wherever in the tree the game has put that.
    pub fn api(&self) -> Option<Gd<SceneMultiplayer>> {
        self.base()
            .get_signal_connection_list("peer_connected")
            .iter_shared()
            .find_map(|it| it.get("callable")?.try_to::<Callable>().ok()?.object()?.try_cast().ok())
    }

    pub fn shut(&mut self) {
        (self.status, self.inbox_bytes) = (ConnectionStatus::DISCONNECTED, 0);
        self.members.clear();
        self.inbox.clear();
    }

    /// Runs the scripts that listen to Godot's `peer_connected` or `peer_disconnected`.
    pub fn set_member(mut this: Gd<Self>, peer: PeerId, is_member: bool) {
        let mut this = this.bind_mut();
        if is_member {
            this.members.insert(peer);
        } else {
            this.forget(peer);
        }
        this.announce();
    }

    pub fn receive(&mut self, packet: Packet, is_reliable: bool) {
        // An unreliable one can overtake its sender's joining, or come after its leaving.
        if self.members.contains(&packet.peer) && self.inbox_bytes < MAX_INBOX_BYTES {
            self.inbox_bytes += weight_of(&packet);
            self.inbox.push_back((packet, is_reliable));
        }
    }

    pub fn has_reliable_packets(&self) -> bool {
        self.inbox.iter().rev().any(|&(_, is_reliable)| is_reliable)
    }

    pub fn announce(&mut self) {
        while self.base().has_connections("peer_connected")
            && let Some(&peer) = self.members.symmetric_difference(&self.announced).next()
        {
            let is_new = !self.announced.remove(&peer);
            self.announced.extend(is_new.then_some(peer));
            let signal = if is_new { "peer_connected" } else { "peer_disconnected" };
            // As with Godot's own peers, a guest authenticates with its host alone. Otherwise its
            // game would send its password to every other guest.
            let api = self.api().filter(|_| is_new && !self.is_server() && peer != HOST);
            let paused =
                api.map(|api| (api.get_auth_callback(), api)).filter(|(it, _)| it.is_valid());
            if let Some((_, api)) = &paused {
                api.clone().set_auth_callback(&Callable::invalid());
            }
            self.base_mut().emit_signal(signal, vslice![peer]);
            if let Some((callback, mut api)) = paused {
                api.set_auth_callback(&callback);
            }
        }
    }

    fn forget(&mut self, peer: PeerId) {
        self.members.remove(&peer);
        self.inbox.retain(|(packet, _)| packet.peer != peer);
        self.inbox_bytes = self.inbox.iter().map(|(packet, _)| weight_of(packet)).sum();
    }

    fn send(&self, bytes: &[u8]) -> Result<(), Failure> {
        if bytes.len() > Packet::MAX_BYTES {
            let (length, limit) = (bytes.len(), Packet::MAX_BYTES);
            return Err(Failure::out_of_range(format!(
                "a packet of {length} bytes is over the limit of {limit}: send it in parts"
            )));
        }
        let offline = || Failure::new(Error::ERR_UNCONFIGURED, "it is not connected");
        let mut world = self.world.get().ok_or_else(offline)?;
        let mut world = world.bind_mut();
        if let Some(joining) = world.joining_mut() {
            joining.authenticating_as().ok_or_else(offline)?;
            joining.send_packet(Packet {
                peer: HOST,
                channel: self.channel as u32,
                bytes: bytes.to_vec(),
            });
            return Ok(());
        }
        let mut game = world.session_mut().map_err(|_| offline())?.world.game_mut();
        let is_target = |&&peer: &&PeerId| match self.target {
            1.. => peer == self.target.unsigned_abs(),
            _ => peer != self.target.unsigned_abs(),
        };
        for &peer in self.members.iter().filter(is_target) {
            let packet = Packet { peer, channel: self.channel as u32, bytes: bytes.to_vec() };
            game.send_packet(packet, self.mode == TransferMode::RELIABLE);
        }
        Ok(())
    }
}

#[godot_api]
impl IMultiplayerPeerExtension for LoamMultiplayerPeer {
    fn poll(&mut self) {
        self.announce();
    }

    fn get_available_packet_count(&self) -> i32 {
        self.inbox.len() as i32
    }

    fn get_packet_peer(&self) -> i32 {
        self.inbox.front().map_or(0, |(packet, _)| packet.peer as i32)
    }

    fn get_packet_channel(&self) -> i32 {
        self.inbox.front().map_or(0, |(packet, _)| packet.channel as i32)
    }

    fn get_packet_mode(&self) -> TransferMode {
        match self.inbox.front() {
            Some((_, false)) => TransferMode::UNRELIABLE_ORDERED,
            _ => TransferMode::RELIABLE,
        }
    }

    fn get_packet_script(&mut self) -> PackedByteArray {
        let Some((packet, _)) = self.inbox.pop_front() else { return PackedByteArray::new() };
        self.inbox_bytes -= weight_of(&packet);
        packet.bytes.into()
    }

    fn put_packet_script(&mut self, bytes: PackedByteArray) -> Error {
        self.send(bytes.as_slice()).code("LoamNetwork.get_multiplayer_peer")
    }

    fn get_max_packet_size(&self) -> i32 {
        Packet::MAX_BYTES as i32
    }

    fn set_target_peer(&mut self, target: i32) {
        self.target = target;
    }

    fn set_transfer_channel(&mut self, channel: i32) {
        self.channel = channel;
    }

    fn get_transfer_channel(&self) -> i32 {
        self.channel
    }

    fn set_transfer_mode(&mut self, mode: TransferMode) {
        self.mode = mode;
    }

    fn get_transfer_mode(&self) -> TransferMode {
        self.mode
    }

    fn set_refuse_new_connections(&mut self, is_refusing: bool) {
        self.is_refusing = is_refusing;
    }

    fn is_refusing_new_connections(&self) -> bool {
        self.is_refusing
    }

    fn is_server(&self) -> bool {
        self.own_id == HOST
    }

    fn get_unique_id(&self) -> i32 {
        self.own_id as i32
    }

    fn get_connection_status(&self) -> ConnectionStatus {
        self.status
    }

    fn close(&mut self) {
        let network = self.network.get();
        let _reentrant = self.base_mut();
        network.into_iter().for_each(LoamNetwork::leave);
    }

    fn disconnect_peer(&mut self, peer: i32, _force: bool) {
        match self.network.get() {
            Some(network) if self.is_server() => {
                // Godot has forgotten it already, and would log an error for each packet of its.
                self.forget(peer as PeerId);
                network.bind().kick(peer.into(), GString::new());
            }
            _ if peer == HOST as i32 => {
                let world = self.world.get();
                match world.and_then(|mut it| it.bind_mut().joining_mut().map(Joining::give_up)) {
                    Some(()) => self.forget(HOST),
                    None => self.close(),
                }
            }
            _ => {}
        }
    }
}

fn weight_of(packet: &Packet) -> usize {
    size_of::<Packet>() + packet.bytes.len()
}
