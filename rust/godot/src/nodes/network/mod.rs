//! `LoamNetwork`.

mod avatars;
mod news;

use std::collections::BTreeMap;

use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use godot::register::info::PropertyInfo;
use loam_link::{GuestConfig, HostConfig, Link, LinkError};
use loam_protocol::{HOST, MAX_PLAYER_NAME_BYTES, PeerId};

use super::world::LoamWorld;
use super::world_link::{NO_WORLD, Weak, WorldLink};
use crate::completion::Completion;
use crate::failure::{Failure, Report};
use avatars::Avatar;

/// Shares a `LoamWorld` with other players.
///
/// The host owns the world. Guests are sent the terrain round their viewers and the areas that
/// they load, and their edits go through the host to everyone. The same game script runs alone,
/// hosting and as a guest. Leaving the tree ends the connection.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct LoamNetwork {
    /// Left empty, it is the nearest `LoamWorld` ancestor, else the only one in the tree.
    #[var(get, set)]
    #[export]
    world: PhantomVar<Option<Gd<LoamWorld>>>,

    /// What the others call this player. It is cut to 64 bytes.
    #[export_group(name = "Players")]
    #[export]
    player_name: GString,
    /// This peer's player. Its position, rotation and speed are sent to the others.
    #[var(get, set)]
    #[export]
    local_player: PhantomVar<Option<Gd<Node3D>>>,
    /// What each other player appears as: a scene whose root is a `Node3D`. It is made a child of
    /// this node, with that peer as its multiplayer authority, and is hidden until it has a pose.
    #[export]
    player_scene: Option<Gd<PackedScene>>,

    /// The IP address to host on, or "*" for all of this machine's.
    #[export_group(name = "Access")]
    #[export]
    #[init(val = "*".into())]
    bind_address: GString,
    /// A guest's must be the same as the host's.
    #[export]
    password: GString,
    /// How many guests a host lets in. It is read by `host`.
    #[export(range = (0.0, 1024.0, or_greater))]
    #[init(val = 32)]
    max_guests: i32,
    /// The most cells in the box of a guest's edit. A larger one is refused. 0 is no limit.
    #[export]
    #[init(val = 65_536)]
    max_guest_edit_cells: i64,

    link: WorldLink,
    /// The world that it is hosting, joining or a guest in.
    connected: Weak<LoamWorld>,
    joining: Option<Completion>,
    #[init(val = HOST)]
    peer: PeerId,
    port: u16,
    player: Weak<Node3D>,
    avatars: BTreeMap<PeerId, Avatar>,
    base: Base<Node>,
}

#[godot_api]
impl INode for LoamNetwork {
    fn on_validate_property(&self, property: &mut PropertyInfo) {
        self.link.validate(property);
    }

    fn on_notification(&mut self, what: NodeNotification) {
        if what == NodeNotification::EXIT_TREE {
            let this = self.to_gd();
            let _reentrant = self.base_mut();
            Self::leave(this);
        }
    }
}

#[godot_api]
impl LoamNetwork {
    /// Another player is in the game. A guest also gets this for those who were there first.
    #[signal]
    fn peer_joined(peer: i64);
    /// Another player is gone. Its name and node can still be read.
    #[signal]
    fn peer_left(peer: i64);
    /// Joining failed, or this guest has lost its host and its world is closed. `reason` is a
    /// sentence for the player; part of it may come from the host, so show it as plain text.
    #[signal]
    fn disconnected(reason: GString);

    /// Lets guests into the world, which must be open, on a UDP port. 0 picks a free one. Fails
    /// with `ERR_ALREADY_IN_USE` if the port is, or if the world is on a network already.
    #[func]
    fn host(&mut self, port: i64) -> Error {
        self.try_host(port).code("LoamNetwork.host")
    }

    /// Closes the world's own map and makes it a replica of the host's. Await it for an `Error`:
    /// `ERR_CANT_CONNECT`, `ERR_UNAUTHORIZED` (password), `ERR_BUSY` (full) or `ERR_INVALID_DATA`
    /// (version or blocks), with the reason in `disconnected`.
    #[func(gd_self)]
    fn join(this: Gd<Self>, address: GString, port: i64) -> Signal {
        Self::try_join(this, &address.to_string(), port)
            .unwrap_or_else(|failure| Completion::finished(failure.log("LoamNetwork.join")))
    }

    /// A host sends its guests away and goes on alone. A guest leaves, and its world is closed.
    #[func(gd_self)]
    fn leave(this: Gd<Self>) {
        let world = this.bind().connected.get();
        if let Some(world) = world {
            LoamWorld::leave_network(world);
        }
    }

    /// Drops a guest, who gets `reason` in `disconnected`. Only the host may.
    #[func]
    fn kick(&self, peer: i64, #[opt(default = "")] reason: GString) -> Error {
        let Some(mut world) = self.connected.get().filter(|_| self.is_host()) else {
            return Failure::new(Error::ERR_UNAUTHORIZED, "only a host may kick")
                .log("LoamNetwork.kick");
        };
        if self.avatar(peer).is_none() {
            return Failure::new(Error::ERR_DOES_NOT_EXIST, format!("there is no guest {peer}"))
                .log("LoamNetwork.kick");
        }
        let reason = if reason.is_empty() {
            "The host removed you from the game.".into()
        } else {
            reason.to_string()
        };
        if let Some(server) = world.bind_mut().session_mut().ok().and_then(|it| it.world.server()) {
            server.kick(peer as PeerId, &reason);
        }
        Error::OK
    }

    /// The host's port, or 0 when offline.
    #[func]
    fn get_port(&self) -> i32 {
        self.port.into()
    }

    /// Whether this peer owns its world. That is so when offline too.
    #[func]
    fn is_host(&self) -> bool {
        self.peer == HOST && self.joining.is_none()
    }

    /// This peer's number. The host's is 1, offline too.
    #[func]
    fn get_peer_id(&self) -> i64 {
        self.peer.into()
    }

    /// The numbers of the other players.
    #[func]
    fn get_peers(&self) -> PackedInt32Array {
        self.avatars.keys().map(|&peer| peer as i32).collect()
    }

    /// The `player_name` of a peer. It is that player's own text, so show it as plain text.
    #[func]
    fn get_peer_name(&self, peer: i64) -> GString {
        let own = (peer == self.get_peer_id()).then(|| GString::from(&self.name()));
        own.or_else(|| Some(self.avatar(peer)?.name.clone())).unwrap_or_default()
    }

    /// A peer's copy of `player_scene`, or `local_player` for this peer. Null if there is none.
    #[func]
    fn get_player_node(&self, peer: i64) -> Option<Gd<Node3D>> {
        if peer == self.get_peer_id() { self.player.get() } else { self.avatar(peer)?.node.get() }
    }

    /// Where a peer's player is shown, in global space. Zero until its first pose arrives.
    #[func]
    fn get_player_position(&self, peer: i64) -> Vector3 {
        let own = self.player.get().filter(|it| peer == self.get_peer_id() && it.is_inside_tree());
        let other = || Some(self.avatar(peer)?.motion?.transform.origin);
        own.map(|own| own.get_global_position()).or_else(other).unwrap_or_default()
    }

    /// How fast another peer's player moves, in global units a second, as for its animation.
    #[func]
    fn get_player_velocity(&self, peer: i64) -> Vector3 {
        self.avatar(peer).and_then(|avatar| avatar.motion).map_or(Vector3::ZERO, |it| it.velocity)
    }

    /// `bytes_sent` and `bytes_received` on this connection so far, and `round_trip_ms`.
    #[func]
    fn get_statistics(&self) -> VarDictionary {
        let of = |world: Gd<LoamWorld>| Some(world.bind().session()?.world.link()?.statistics());
        let statistics = self.connected.get().and_then(of).unwrap_or_default();
        vdict! {
            "bytes_sent" => statistics.bytes_sent as i64,
            "bytes_received" => statistics.bytes_received as i64,
            "round_trip_ms" => statistics.round_trip.as_secs_f64() * 1000.0,
        }
    }

    /// The same as reading `world`.
    #[func]
    fn get_world(&self) -> Option<Gd<LoamWorld>> {
        self.link.property(&self.base())
    }

    /// The same as setting `world`.
    #[func]
    fn set_world(&mut self, world: Option<Gd<LoamWorld>>) {
        self.link = WorldLink::new(world.as_ref());
    }

    /// The same as reading `local_player`.
    #[func]
    fn get_local_player(&self) -> Option<Gd<Node3D>> {
        self.player.get()
    }

    /// The same as setting `local_player`.
    #[func]
    fn set_local_player(&mut self, player: Option<Gd<Node3D>>) {
        self.player = Weak::new(player.as_ref());
    }
}

impl LoamNetwork {
    fn try_host(&mut self, port: i64) -> Result<(), Failure> {
        let mut node = self.free_world()?;
        let mut world = node.bind_mut();
        let session = world.session_mut()?;
        let max_guests = self.max_guests.max(0) as usize;
        let config =
            HostConfig { password: self.password.to_string(), max_guests, ..HostConfig::default() };
        let link = Link::host(&self.bind_address.to_string(), port_number(port)?, config)?;
        self.port = link.port();
        session.world.start_hosting(Box::new(link));
        world.network = Weak::new(Some(&self.to_gd()));
        drop(world);
        self.connected = Weak::new(Some(&node));
        Ok(())
    }

    fn try_join(mut this: Gd<Self>, address: &str, port: i64) -> Result<Signal, Failure> {
        let world = this.bind().free_world()?;
        let config =
            GuestConfig { password: this.bind().password.to_string(), ..GuestConfig::default() };
        let link = Link::join(address.trim(), port_number(port)?, config).map_err(|error| {
            let reason = format!("Could not reach the host: {error}.");
            this.call_deferred("emit_signal", vslice!["disconnected", reason]);
            Failure::new(Error::ERR_CANT_CONNECT, error)
        })?;
        let (name, port) = (this.bind().name(), link.port());
        LoamWorld::start_joining(world.clone(), Box::new(link), name, &this)?;

        let mut this = this.bind_mut();
        (this.connected, this.port) = (Weak::new(Some(&world)), port);
        Ok(this.joining.insert(Completion::new()).signal())
    }

    fn free_world(&self) -> Result<Gd<LoamWorld>, Failure> {
        let world = self.link.resolve(&self.base());
        let world = world.ok_or_else(|| Failure::new(Error::ERR_UNCONFIGURED, NO_WORLD))?;
        if self.connected.get().is_some() || world.bind().network.get().is_some() {
            return Err(Failure::new(
                Error::ERR_ALREADY_IN_USE,
                "already on a network: call leave() first",
            ));
        }
        Ok(world)
    }

    fn name(&self) -> String {
        let mut name = self.player_name.to_string();
        name.truncate(name.floor_char_boundary(MAX_PLAYER_NAME_BYTES));
        name
    }

    fn avatar(&self, peer: i64) -> Option<&Avatar> {
        self.avatars.get(&peer.try_into().ok()?)
    }
}

fn port_number(port: i64) -> Result<u16, Failure> {
    port.try_into()
        .map_err(|_| Failure::out_of_range(format!("{port} is no port: it is 0 to 65535")))
}

impl From<LinkError> for Failure {
    fn from(error: LinkError) -> Self {
        match error {
            LinkError::PortInUse(_) => Self::new(Error::ERR_ALREADY_IN_USE, error),
            LinkError::BadAddress { .. } => Self::invalid(error),
            _ => Self::new(Error::ERR_CANT_CREATE, error),
        }
    }
}
