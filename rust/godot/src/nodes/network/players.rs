//! Who is in the game, and where.

use godot::classes::DisplayServer;
use godot::global::Error;
use godot::prelude::*;
use loam_link::PrivateKey;
use loam_protocol::{HOST, MAX_PLAYER_NAME_BYTES, PeerId};
use loam_runtime::Identity;

use super::LoamNetwork;
use super::avatars::Avatar;
use crate::convert::{Placement, system_path};
use crate::failure::{Failure, Report};

#[godot_api(secondary)]
impl LoamNetwork {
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

    /// What a peer is known by, as 64 hexadecimal digits. It is the same at every visit, and nobody
    /// else can claim it, so keep inventories and bans under it. Empty if there is no such peer.
    #[func]
    fn get_peer_key(&mut self, peer: i64) -> GString {
        let own = (peer == self.get_peer_id()).then(|| self.own_key(self.is_host()).public_key());
        let key = own.or_else(|| Some(self.avatar(peer)?.key));
        key.map(|key| GString::from(&key.to_string())).unwrap_or_default()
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

    /// Puts a peer's `local_player` at `position`, in global space. With a `guest_max_speed`, it is
    /// the only way for a guest to jump from place to place. Only the host may.
    #[func(gd_self)]
    fn teleport(this: Gd<Self>, peer: i64, position: Vector3) -> Error {
        if peer == i64::from(HOST) && this.bind().is_host() && position.is_finite() {
            Self::put_player(this, position);
            return Error::OK;
        }
        let outcome = this.bind().hosted_world(peer).and_then(|mut world| {
            let position = Placement::of(&world).position(position)?;
            let mut world = world.bind_mut();
            let server = world.session_mut()?.server()?;
            // Godot's `peer_connected` comes a moment before Loam's own admission.
            this.bind().let_in_authenticated(server);
            server.place(peer as PeerId, position);
            Ok::<_, Failure>(())
        });
        outcome.code("LoamNetwork.teleport")
    }
}

impl LoamNetwork {
    pub fn put_player(this: Gd<Self>, position: Vector3) {
        let player = this.bind().player.get();
        if let Some(mut player) = player.filter(|player| player.is_inside_tree()) {
            player.set_global_position(position);
            player.reset_physics_interpolation();
            if player.get("velocity").get_type() == VariantType::VECTOR3 {
                player.set("velocity", &Vector3::ZERO.to_variant());
            }
        }
        this.signals().teleported().emit(position);
    }

    pub(super) fn own_key(&mut self, is_host: bool) -> PrivateKey {
        // Otherwise a server on a player's own machine could take that player's key.
        let is_server = is_host && DisplayServer::singleton().get_name() == "headless";
        let path = match (self.key_path.is_empty(), is_server) {
            (false, _) => self.key_path.clone(),
            (true, false) => "user://loam/player.key".into(),
            (true, true) => "user://loam/server.key".into(),
        };
        let path = system_path(&path);
        let kept = self.identity.take().filter(|(kept, _)| *kept == path);
        let identity = kept.map(|(_, identity)| identity).unwrap_or_else(|| {
            Identity::open(&path).unwrap_or_else(|error| {
                godot_error!("LoamNetwork: {error}. Until then this player has a temporary key");
                Identity::fresh()
            })
        });
        self.identity.insert((path, identity)).1.key.clone()
    }

    pub(super) fn name(&self) -> String {
        let mut name = self.player_name.to_string();
        name.truncate(name.floor_char_boundary(MAX_PLAYER_NAME_BYTES));
        name
    }

    pub(super) fn avatar(&self, peer: i64) -> Option<&Avatar> {
        let peer = peer.try_into().ok()?;
        self.avatars.get(&peer).or_else(|| self.authenticating.get(&peer))
    }
}
