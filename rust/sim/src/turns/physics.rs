//! One step of an object among the blocks: falling, floating, flying, sliding, bouncing and climbing.

use glam::{BVec3, Vec3};
use loam_map::{BlockEffects, Body, Cell, Map, Position};
use loam_objects::{Impulse, Kind, Motion};
use loam_path::{Agent, Footings};

use crate::objects::ObjectType;

/// How fast a fall speeds up, in cells a second each second.
const GRAVITY: f32 = 28.0;
const MAX_FALL_SPEED: f32 = 60.0;
const FLOATING_SPEED: f32 = 2.5;
/// How quickly an object that is not walking slows down on the ground, a second.
const FRICTION: f32 = 10.0;
/// Friction stops an object that is slower than this, in cells a second.
const CREEPING_SPEED: f32 = 0.3;

/// Moves objects of one type through a map.
pub(crate) struct Mover<'a> {
    pub kind: &'a ObjectType,
    /// The box that blocks stop.
    pub size: Vec3,
    pub map: &'a Map,
    pub footings: &'a Footings,
}

/// What a walker wants of one step.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stride {
    /// The velocity, in cells a second. It is level unless the stride `is_free`.
    pub velocity: Vec3,
    /// How far above its feet the walker has to get, should something stop it.
    pub rise: f32,
    /// Whether the walker flies or dives, so that neither gravity nor buoyancy moves it.
    pub is_free: bool,
}

/// What came of one step.
pub(crate) struct Step {
    pub start: Position,
    /// The velocity before anything stopped it.
    pub velocity: Vec3,
    /// The axes along which the object was stopped.
    pub stopped: BVec3,
    /// How fast the object came down on a floor, if it has landed.
    pub landing_speed: Option<f32>,
    /// Whether a like step will go as this one did, for as long as the object keeps its cells.
    pub is_steady: bool,
}

impl Mover<'_> {
    /// However slow the ticks or frames are, nothing moves in longer steps, or it could not jump.
    pub const MIN_STEPS_PER_SECOND: u32 = 20;

    /// Moves by `motion`'s velocity or by `stride`, and by the level velocity `push` of other objects.
    pub fn step(
        &self,
        motion: &mut Motion,
        stride: Option<Stride>,
        push: Vec3,
        effects: &BlockEffects,
        seconds: f32,
    ) -> Step {
        let stride = stride.filter(|_| motion.impulse != Impulse::Fresh);
        let depth = self.depth_of(motion.position);
        let is_free = self.hovers_at(depth) || stride.is_some_and(|it| it.is_free);
        let own = self.own_velocity(motion, stride, is_free, effects, seconds);
        let level = own.with_y(0.0);
        let jump =
            stride.filter(|it| it.rise > 0.05 && motion.is_grounded && motion.is_against_wall);
        if let Some(Stride { rise, .. }) = jump {
            motion.velocity.y = self.jump_speed(rise);
        }
        let depth = depth.filter(|_| motion.velocity.y <= FLOATING_SPEED);
        let is_afloat = self.kind.agent.can_swim && depth.is_some_and(|depth| depth > -0.01);
        let is_climbing = self.is_on_ladder(effects);
        let upwards = match (stride.filter(|_| is_climbing && jump.is_none()), depth) {
            _ if is_free => [own.y; 2],
            (Some(Stride { rise, .. }), _) => {
                let speed = BlockEffects::CLIMBING_SPEED.min(self.kind.speed.max(0.01));
                [(rise / seconds).clamp(-speed, speed); 2]
            }
            (_, Some(depth)) if is_afloat => {
                [if depth < 0.01 { 0.0 } else { FLOATING_SPEED.min(depth / seconds) }; 2]
            }
            _ => {
                let in_air = MAX_FALL_SPEED.max(-motion.velocity.y);
                let limit = if depth.is_some() { FLOATING_SPEED } else { in_air };
                let slip = if is_climbing { BlockEffects::SLIPPING_SPEED } else { limit };
                let limit = limit.min(slip).min(effects.max_fall_speed());
                [motion.velocity.y, motion.velocity.y - self.gravity() * seconds]
                    .map(|speed| speed.max(-limit))
            }
        };
        // It rises no further than it has to at first, or it would miss a gap that it only just fits.
        let ledge = stride.map(|it| it.rise).filter(|&rise| rise > 0.01);
        // A push lifts nobody, or a crowd would get over a fence by way of the block beside it.
        let highest = ledge.unwrap_or(if push == Vec3::ZERO { f32::INFINITY } else { 0.0 });
        let body = Body::new(motion.position, self.size, Agent::STEP_HEIGHT.min(highest));
        let mut body = Body { passes_open_doors: true, ..body };
        let rise = ledge.unwrap_or(f32::INFINITY).min(upwards[0].midpoint(upwards[1]) * seconds);
        // A walker jumps in full, since its route counts on that.
        let rise =
            if stride.is_some() && rise > 0.0 { rise } else { rise * effects.vertical_scale() };
        let contacts =
            body.slide(self.map, ((level + push) * seconds * effects.speed_scale()).with_y(rise));
        if contacts.floor {
            // Rounding may have left its feet a hair inside the cell below.
            body.position.offset.y = (body.position.offset.y * 4096.0).round() / 4096.0;
        }
        let (start, velocity) = (motion.position, level.with_y(upwards[1]));
        motion.position = body.position.shifted(Vec3::ZERO);
        let fall = (start.point().y - motion.position.point().y) as f32;
        let landing_speed = (contacts.floor && fall > 0.0 && upwards[1] < 0.0).then(|| {
            (upwards[0] * upwards[0] + 2.0 * self.gravity() * fall).sqrt().min(-upwards[1])
        });
        motion.velocity = Vec3::select(contacts.stopped, Vec3::ZERO, velocity);
        motion.is_grounded = contacts.floor || is_afloat || is_free;
        (motion.is_against_wall, motion.is_near_special) = (contacts.wall, contacts.special);
        if !contacts.waits {
            motion.is_in_fluid = Some(contacts.fluid);
        }
        if contacts.special {
            let effects = body.effects(self.map);
            motion.is_grounded |= self.is_on_ladder(&effects);
            // A walker does not bounce, or it would miss the next stand of its route.
            let rebound =
                landing_speed.filter(|_| stride.is_none()).and_then(|it| effects.rebound(it));
            motion.velocity.y = rebound.unwrap_or(motion.velocity.y);
        }
        let is_steady = stride.is_some()
            && (contacts.among_cubes && rise <= 0.0)
            && !(is_free || contacts.special || contacts.wall)
            && (motion.is_grounded && motion.velocity.y == 0.0 && motion.impulse == Impulse::Spent)
            && (start.cell, start.offset.y) == (motion.position.cell, motion.position.offset.y);
        Step { start, velocity, stopped: contacts.stopped, landing_speed, is_steady }
    }

    /// Does what [`Self::step`] would after a steady one, if that takes no look at the blocks. Returns
    /// whether it did. Most of a walker's steps are such.
    #[inline]
    pub fn cruise(&self, motion: &mut Motion, stride: Stride, seconds: f32) -> bool {
        let (velocity, body) = (stride.velocity, Body::new(motion.position, self.size, 0.0));
        let is_plain = !stride.is_free
            && motion.impulse == Impulse::Spent
            && !self.is_hurled(motion.velocity)
            && body.keeps_its_cells(velocity * seconds);
        if is_plain {
            (motion.position.offset, motion.velocity) =
                (motion.position.offset + velocity * seconds, velocity);
        }
        is_plain
    }

    /// What the blocks round an object do to its next step.
    pub fn effects_on(&self, motion: &Motion) -> BlockEffects {
        if !motion.is_near_special {
            return BlockEffects::NONE;
        }
        Body::new(motion.position, self.size, 0.0).effects(self.map)
    }

    /// Whether an object has hold of a climbable block.
    pub fn is_on_ladder(&self, effects: &BlockEffects) -> bool {
        (effects.is_in_climbable || effects.is_atop_climbable)
            && self.kind.kind == Kind::Mobile
            && self.kind.agent.can_climb
            && !self.kind.agent.can_fly
    }

    /// Whether an object keeps its height at `feet` with nothing under it.
    pub fn hovers(&self, feet: Position) -> bool {
        self.hovers_at(self.kind.agent.stays_in_fluid.then(|| self.depth_of(feet)).flatten())
    }

    /// How fast an object has to leave the ground to get onto a ledge of that `height`.
    pub fn jump_speed(&self, height: f32) -> f32 {
        (2.0 * self.gravity() * (height + 0.3)).sqrt().min(Motion::MAX_SPEED)
    }

    /// The share of an object's speed that friction takes in `seconds`, on ordinary blocks.
    pub fn grip(&self, seconds: f32) -> f32 {
        (FRICTION * self.kind.friction * seconds).min(1.0)
    }

    /// The velocity that the object's walk or its momentum gives it. It is level unless it `is_free`.
    fn own_velocity(
        &self,
        motion: &mut Motion,
        stride: Option<Stride>,
        is_free: bool,
        effects: &BlockEffects,
        seconds: f32,
    ) -> Vec3 {
        let velocity = if is_free { motion.velocity } else { motion.velocity.with_y(0.0) };
        let is_hurled = self.is_hurled(velocity);
        let is_slippery = effects.friction < 1.0 && !is_free;
        if let Some(stride) = stride.filter(|_| !is_hurled) {
            motion.impulse = Impulse::Spent;
            return match is_slippery {
                true => gather_speed(velocity, stride.velocity, effects, seconds),
                false => stride.velocity,
            };
        }
        let is_in_air = !is_free && (!motion.is_grounded || motion.velocity.y > FLOATING_SPEED);
        let has_walked =
            self.kind.kind == Kind::Mobile && motion.impulse == Impulse::Spent && !is_hurled;
        if motion.impulse == Impulse::Fresh || is_in_air {
            velocity
        } else if velocity.length() < CREEPING_SPEED * self.kind.friction.min(1.0)
            || (has_walked && !is_slippery)
        {
            Vec3::ZERO
        } else {
            velocity * (1.0 - self.grip(seconds * effects.friction))
        }
    }

    /// Whether an object is faster than it can walk.
    fn is_hurled(&self, velocity: Vec3) -> bool {
        velocity.length() > self.kind.speed * 1.01
    }

    fn gravity(&self) -> f32 {
        GRAVITY * self.kind.gravity_scale
    }

    fn hovers_at(&self, depth: Option<f32>) -> bool {
        self.kind.agent.can_fly || (self.kind.agent.stays_in_fluid && depth.is_some())
    }

    /// How far an object is below where it would float, if its `feet` are in a deep fluid.
    fn depth_of(&self, feet: Position) -> Option<f32> {
        let is_deep = |cell| self.map.get(cell).is_some_and(|it| self.footings.is_deep(it));
        let surface =
            is_deep(feet.cell).then(|| 0.875 + f32::from(is_deep(feet.cell + Cell::Y)))?;
        Some(surface - (self.kind.agent.bounded_size().y * 0.6).min(0.75) - feet.offset.y)
    }
}

/// The velocity of a walker on ice who has had `velocity`, and wants `wanted`. It is slow to start
/// and to turn, but never slides off its route.
fn gather_speed(velocity: Vec3, wanted: Vec3, effects: &BlockEffects, seconds: f32) -> Vec3 {
    let (direction, speed) = (wanted.normalize_or_zero(), wanted.length());
    let lacking = speed - velocity.dot(direction).clamp(0.0, speed);
    direction * (speed - lacking * effects.slip(seconds)[0])
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use loam_map::{CellBox, Chunk, Edit, Random, WorldBounds, starter};

    use super::*;

    /// A floor with a pond in it, strewn with any of the starter blocks.
    fn strewn_land(random: &mut Random) -> Map {
        let mut map = Map::new(WorldBounds::new(-16, 15).unwrap(), Arc::new(starter::table()));
        let floor = CellBox::new(Cell::splat(-16), Cell::new(15, -1, 15));
        floor.columns().for_each(|column| map.load(column, vec![Chunk::AIR; 2]));
        let pond = CellBox::new(Cell::new(-16, -3, -16), Cell::new(-1, -1, 15));
        for (cells, name) in [(floor, "stone"), (pond, "water")] {
            map.apply(&Edit::Box { cells, block: map.table().block(name).unwrap() });
        }
        let last_id = map.table().types().len() as i32 - 1;
        for _ in 0..200 {
            let cell = Cell::new(random.int(-16..=15), random.int(-1..=0), random.int(-16..=15));
            let id = loam_map::BlockId(random.int(0..=last_id) as u16);
            map.apply(&Edit::Block { cell, block: map.table().placed(id, Default::default()) });
        }
        map
    }

    #[test]
    fn cruising_does_what_a_whole_step_does() {
        const SECONDS: f32 = 0.05;
        let (mut random, mut cruised) = (Random::new(1), [0; 2]);
        for _ in 0..100 {
            let (map, width) = (strewn_land(&mut random), random.between(0.2, 2.0));
            let agent = Agent { can_swim: random.chance(0.5), ..Agent::default() };
            let kind =
                ObjectType { agent, speed: random.between(0.5, 5.0), ..ObjectType::default() };
            let (size, footings) = (Vec3::new(width, 1.0, width), Footings::new(map.table()));
            let mover = Mover { kind: &kind, size, map: &map, footings: &footings };
            let mut motion =
                Motion::at(Position { cell: Cell::Y * 2, offset: Vec3::splat(0.5) }, 0.0);
            let (mut stride, mut is_steady) = (Stride::default(), false);
            for _ in 0..1000 {
                if random.chance(0.05) {
                    let ([x, z], rise) = (random.direction(), random.int(0..=1) as f32);
                    stride = Stride {
                        velocity: Vec3::new(x, 0.0, z) * kind.speed,
                        rise,
                        is_free: false,
                    };
                }
                let (mut quick, effects) = (motion, mover.effects_on(&motion));
                let step = mover.step(&mut motion, Some(stride), Vec3::ZERO, &effects, SECONDS);
                if is_steady && mover.cruise(&mut quick, stride, SECONDS) {
                    // A whole step may see a special block that is near, and has no effect yet.
                    assert_eq!(quick, Motion { is_near_special: false, ..motion });
                    cruised[usize::from(motion.is_in_fluid == Some(true))] += 1;
                } else {
                    is_steady = step.is_steady;
                }
            }
        }
        assert!(cruised.iter().all(|&count| count > 5000), "{cruised:?}");
    }
}
