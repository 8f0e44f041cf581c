//! Moving a mount on its rider's machine, by the rules that move objects in a tick.

use glam::Vec3;
use loam_map::{Map, Position};
use loam_objects::{Motion, ObjectInfo};
use loam_path::{Agent, Footings};

use crate::objects::{ObjectType, ridden_size};
use crate::turns::{Mover, Stride};

/// A mount with no friction could never be steered, so its grip is at least this, a second.
const MIN_GRIP: f32 = 0.5;
/// A longer frame is a stall, and is cut to this.
const MAX_SECONDS: f32 = 0.25;

/// What a rider's machine keeps of its mount from one frame to the next.
#[derive(Default)]
pub struct Steering {
    /// Where the mount is, and how fast it goes.
    pub motion: Motion,
    /// How blocks are stood on, with how many types that was worked out for.
    footings: Option<(usize, Footings)>,
}

impl Steering {
    /// Moves a `mount` of that `kind` for `seconds`, under a rider of `rider_size` who has `wanted` a
    /// velocity. Gives where the rider then is.
    pub fn step(
        &mut self,
        mount: &ObjectInfo,
        kind: ObjectType,
        rider_size: Vec3,
        wanted: Vec3,
        seconds: f32,
        map: &Map,
    ) -> Position {
        let types = map.table().types().len();
        self.footings.take_if(|&mut (known, _)| known != types);
        let (_, footings) =
            self.footings.get_or_insert_with(|| (types, Footings::new(map.table())));
        let agent = Agent { size: mount.size, can_climb: false, ..kind.agent };
        let seat_height = mount.rider.map_or(0.0, |it| it.seat_height);
        let size = ridden_size(mount.size, seat_height, rider_size);
        let mover = Mover { kind: &ObjectType { agent, ..kind }, size, map, footings };
        let (seconds, motion) = (seconds.min(MAX_SECONDS), &mut self.motion);
        let steps = (seconds * Mover::MIN_STEPS_PER_SECOND as f32).ceil();
        for _ in 0..steps as u32 {
            let (seconds, is_free) = (seconds / steps, mover.hovers(motion.position));
            if wanted.y > 0.0 && motion.is_grounded && !is_free && agent.jump_height > 0 {
                motion.velocity.y = mover.jump_speed(agent.jump_height.into());
            }
            let [own, wanted] = [motion.velocity, wanted].map(|it| {
                if is_free { it } else { it.with_y(0.0) }.clamp_length_max(mover.kind.speed)
            });
            let velocity = own.lerp(wanted, mover.grip(seconds).max(MIN_GRIP * seconds));
            let velocity = if velocity.distance(wanted) < 0.01 { wanted } else { velocity };
            let (stride, effects) =
                (Stride { velocity, rise: 0.0, is_free }, mover.effects_on(motion));
            mover.step(motion, Some(stride), Vec3::ZERO, &effects, seconds);
        }
        motion.position.shifted(Vec3::Y * seat_height)
    }
}
