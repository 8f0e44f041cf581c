//! Players on mounts. A mount makes no move of its own: it is kept under its rider, whose machine steers.

use std::sync::Arc;

use glam::Vec3;
use loam_map::{Body, Map, Position};
use loam_objects::{Kind, Motion, Object, ObjectId, ObjectInfo, Rider};

use super::order::{ObjectError, Order};
use super::settings::ObjectType;
use super::state::{Objects, ObjectsMut};
use crate::SpawnRule;

/// How far a mount may have to stand off a wall, to make room for a rider who is wider than it.
const MAX_NUDGE: f64 = 0.5;

impl Objects {
    /// The object that a peer's player rides.
    pub fn ride(&self, peer: u32) -> Option<ObjectId> {
        self.table.rides.get(&peer).copied()
    }

    /// How fast the object that a peer's player rides can be steered, in cells a second.
    pub fn ride_speed(&self, peer: u32) -> Option<f32> {
        let name = &self.table.get(self.ride(peer)?)?.facts.type_name;
        Some(self.object_settings()?.types.get(name)?.speed.min(ObjectType::MAX_SPEED))
    }
}

impl ObjectsMut<'_> {
    /// Has a peer's player ride the object `id`, and no other. Gives the seat, where the caller must
    /// put that player, or `None` if it rides the object already.
    pub fn mount(
        &mut self,
        id: ObjectId,
        peer: u32,
        map: &Map,
    ) -> Result<Option<Position>, ObjectError> {
        let objects = &*self.objects;
        let object = objects.table.get(id).ok_or(ObjectError::Gone)?;
        check_mount(&object.facts)?;
        let name = &object.facts.type_name;
        let kind = objects.object_settings().and_then(|it| it.types.get(name));
        let seat_height = kind.ok_or_else(|| ObjectError::UnknownType(name.clone()))?.seat_height;
        let player = objects.player(peer).and_then(|id| objects.table.get(id));
        let player = player
            .ok_or(ObjectError::Senseless("a rider needs a local_player in the object's world"))?;
        match object.facts.rider {
            Some(rider) if rider.peer == peer => return Ok(None),
            Some(_) => return Err(ObjectError::Ridden),
            None => {}
        }
        let size = ridden_size(object.facts.size, seat_height, player.facts.size);
        let mut body = Body::new(object.motion.position, size, 0.0);
        body.slide(map, Vec3::ZERO);
        let nudge = body.position.point() - object.point();
        if nudge.y > 0.01 || nudge.length() > MAX_NUDGE {
            return Err(ObjectError::NoRoom);
        }
        let motion = carried(body.position, object.motion.facing);
        let mut object = Object { motion, walk: None, ..object.clone() };
        Arc::make_mut(&mut object.facts).rider = Some(Rider { peer, seat_height });
        self.end_ride(peer);
        self.objects.table.replace(id, Some(object));
        // What has been ridden is a player's. Nothing refuses this order.
        _ = self.order(id, Order::Tag(SpawnRule::WILD.into(), false));
        Ok(Some(body.position.shifted(Vec3::Y * seat_height)))
    }

    /// Has a peer's player get off what it rides, if anything. That stays where it is.
    pub fn end_ride(&mut self, peer: u32) {
        if let Some(id) = self.objects.ride(peer) {
            // Nothing refuses this order.
            _ = self.order(id, Order::Dismount);
        }
    }

    /// Has a peer's player get off what it rides, which is left under `seat`.
    pub fn leave_mount_at(&mut self, peer: u32, seat: Position) {
        let object = self.objects.ride(peer).and_then(|id| self.objects.table.get(id));
        if let Some((id, position)) = object.map(|it| (it.id, under(seat, it))) {
            // Nothing refuses this order.
            _ = self.order(id, Order::Place(position));
        }
    }

    /// Keeps what a peer's player rides under that player, who is at `seat`.
    pub(super) fn carry_mount(&mut self, peer: u32, seat: Position, facing: f32) {
        // As for the player's own object, this waits while the workers read the population.
        let id = self.objects.ride(peer).filter(|_| self.objects.table.disturbed.is_none());
        let Some(object) = id.and_then(|id| self.objects.table.get(id)) else { return };
        let motion = carried(under(seat, object), facing);
        if motion != object.motion {
            self.objects.table.replace(object.id, Some(Object { motion, ..object.clone() }));
        }
    }
}

pub(crate) fn check_mount(facts: &ObjectInfo) -> Result<(), ObjectError> {
    if facts.kind != Kind::Mobile || facts.peer.is_some() {
        return Err(ObjectError::Senseless("only a mobile can be ridden, and no player"));
    }
    Ok(())
}

/// The box round a mount and its rider, so that no ride takes a player into blocks.
pub(crate) fn ridden_size(mount: Vec3, seat_height: f32, rider: Vec3) -> Vec3 {
    mount.max(rider + Vec3::Y * seat_height)
}

/// Where `mount` is while its rider is at `seat`.
fn under(seat: Position, mount: &Object) -> Position {
    seat.shifted(Vec3::NEG_Y * mount.facts.rider.map_or(0.0, |it| it.seat_height))
}

fn carried(position: Position, facing: f32) -> Motion {
    Motion { is_resting: true, ..Motion::at(position, facing) }
}
