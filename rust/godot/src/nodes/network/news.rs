//! What a network's world tells it. No borrow is held while a script runs.

use godot::global::Error;
use godot::prelude::*;
use loam_link::Cause;
use loam_protocol::{HOST, PeerId};
use loam_runtime::{Parting, World};
use loam_server::GuestRules;

use super::LoamNetwork;
use super::avatars::{self, Avatar, Motion, NodeMove};
use crate::completion::Completion;
use crate::convert::Placement;
use crate::nodes::clock;
use crate::nodes::world_link::Weak;

impl LoamNetwork {
    /// Gives `world` the rules and the local pose, and takes the others' poses from it. Moving a
    /// node can run a script, so that is left to the caller.
    pub fn exchange(&mut self, world: &mut World, placement: &Placement) -> Vec<NodeMove> {
        if let Some(server) = world.server() {
            let max_edit_cells = self.max_guest_edit_cells.max(0) as u64;
            server.set_rules(GuestRules { host_name: self.name(), max_edit_cells });
        }
        if let Some(pose) =
            self.player.get().and_then(|player| avatars::pose_of(&player, placement))
        {
            world.report_pose(pose, clock());
        }
        let mut moves = Vec::new();
        for (&peer, avatar) in &mut self.avatars {
            let Some(pose) = world.players().pose(peer, clock()) else { continue };
            let motion = Motion::of(pose, placement);
            let is_first = avatar.motion.replace(motion).is_none();
            moves.push(NodeMove { node: avatar.node.clone(), to: motion.transform, is_first });
        }
        moves
    }

    pub fn on_admitted(&mut self, peer: PeerId) {
        self.peer = peer;
        self.joining.take().into_iter().for_each(|joining| joining.finish(Error::OK));
    }

    pub fn on_peer_joined(mut this: Gd<Self>, peer: PeerId, name: &str) {
        let scene = this.bind().player_scene.clone();
        let node = scene.and_then(|scene| avatars::instantiate(&scene, peer));
        let avatar = Avatar {
            name: name.into(),
            node: Weak::new(node.as_ref()),
            motion: None,
            is_leaving: false,
        };
        this.bind_mut().avatars.insert(peer, avatar);
        node.into_iter().for_each(|node| this.add_child(&node));
        this.signals().peer_joined().emit(i64::from(peer));
    }

    pub fn on_peer_left(mut this: Gd<Self>, peer: PeerId) {
        let is_first_news = |avatar: &mut Avatar| !std::mem::replace(&mut avatar.is_leaving, true);
        if !this.bind_mut().avatars.get_mut(&peer).is_some_and(is_first_news) {
            return;
        }
        this.signals().peer_left().emit(i64::from(peer));
        if this.is_instance_valid() {
            let avatar = this.bind_mut().avatars.remove(&peer);
            avatar
                .and_then(|avatar| avatar.node.get())
                .into_iter()
                .for_each(|mut node| node.queue_free());
        }
    }

    /// The connection is over. No script runs until the farewell is told.
    pub fn go_offline(&mut self) -> Farewell {
        (self.connected, self.peer, self.port) = (Weak::default(), HOST, 0);
        let peers = self.avatars.keys().copied().collect();
        Farewell { network: Weak::new(Some(&self.to_gd())), joining: self.joining.take(), peers }
    }
}

/// The signals that are owed once a connection is over.
pub struct Farewell {
    network: Weak<LoamNetwork>,
    joining: Option<Completion>,
    peers: Vec<PeerId>,
}

impl Farewell {
    /// It was this side's own choice, unless there is a `parting`.
    pub fn tell(self, parting: Option<&Parting>) {
        for peer in self.peers {
            self.network
                .get()
                .into_iter()
                .for_each(|network| LoamNetwork::on_peer_left(network, peer));
        }
        let Some(parting) = parting else { return };
        self.joining.into_iter().for_each(|joining| joining.finish(code_of(parting)));
        if let Some(network) = self.network.get() {
            network.signals().disconnected().emit(&GString::from(&parting.to_string()));
        }
    }
}

fn code_of(parting: &Parting) -> Error {
    match parting {
        Parting::Link(Cause::WrongPassword) => Error::ERR_UNAUTHORIZED,
        Parting::Link(Cause::Full) => Error::ERR_BUSY,
        Parting::Link(Cause::WrongVersion { .. }) | Parting::Protocol(_) => Error::ERR_INVALID_DATA,
        Parting::Link(_) => Error::ERR_CANT_CONNECT,
    }
}
