//! An object's move in one tick, made of steps.

use glam::Vec3;
use loam_objects::{Impulse, ObjectMessage, Planning};

use super::crowd::CrowdReader;
use super::physics::{Mover, Stride};
use super::separation::Jostle;
use super::turn::Turn;
use super::{contacts, following, walking};
use crate::objects::ObjectType;
use crate::snapshot::Snapshot;

/// A thrown object goes at most so many cells in a step, so that it is stopped near what it first hits.
const MAX_THROWN_STEP: f32 = 0.5;

/// Moves the turn's object, and gives the messages for what it has met.
pub(super) fn advance(
    turn: &mut Turn,
    kind: &ObjectType,
    snapshot: &Snapshot,
    crowd: &mut CrowdReader,
) -> Vec<ObjectMessage> {
    let (map, footings) = (&snapshot.map, &snapshot.inputs.traits.footings);
    let mover = Mover { kind, size: kind.agent.bounded_size(), map, footings };
    let (rate, before) = (snapshot.inputs.settings.ticks_per_second(), turn.after.motion);
    let mut steps = Mover::MIN_STEPS_PER_SECOND.div_ceil(rate);
    if before.impulse != Impulse::Spent && kind.collides {
        let cells = before.velocity.abs().max_element() / rate as f32;
        steps = steps.max((cells / MAX_THROWN_STEP).ceil() as u32);
    }
    let (seconds, mut letters) = (1.0 / (rate * steps) as f32, Vec::new());
    following::keep_up(turn, kind, snapshot);
    walking::plan(turn, kind, snapshot);
    let jostle = Jostle::of(&turn.after, kind, crowd, 1.0 / rate as f32);
    turn.after.motion.is_cruising &=
        !(jostle.is_touching || snapshot.inputs.changed.contains(&turn.after.column()));
    for _ in 0..steps {
        let effects = mover.effects_on(&turn.after.motion);
        let stride = walking::stride(turn, &mover, &effects, &jostle, seconds);
        if turn.after.motion.is_cruising
            && stride.is_some_and(|it| mover.cruise(&mut turn.after.motion, it, seconds))
        {
            continue;
        }
        // One who is still looking for a way holds on to its ladder.
        let holds_on = turn.after.walk.is_some() && mover.is_on_ladder(&effects);
        let stride = stride.or(holds_on.then(Stride::default));
        let push = jostle.push(&turn.after, stride, &mover, &effects, seconds);
        let last = turn.after.motion;
        let step = mover.step(&mut turn.after.motion, stride, push, &effects, seconds);
        turn.after.motion.is_cruising = step.is_steady && !jostle.is_touching;
        if kind.collides
            && contacts::meet(&mut turn.after, &last, step, &mover, crowd, &mut letters)
        {
            break;
        }
    }
    let is_walking =
        turn.after.walk.as_ref().is_some_and(|walk| walk.planning != Planning::Waiting);
    jostle.finish(turn, &before, 1.0 / rate as f32);
    let motion = &mut turn.after.motion;
    motion.impulse = match motion.impulse {
        Impulse::Spent => Impulse::Spent,
        _ if motion.velocity == Vec3::ZERO => Impulse::Spent,
        _ => Impulse::Coasting,
    };
    // What falls out of the world ends at its bottom, and spills there. A stack lies there, since
    // players can dig that far.
    let bottom = map.bounds().cells().min().y;
    let is_out = motion.position.cell.y < bottom;
    let lay_on_bottom = (before.position.cell.y, before.position.offset.y) == (bottom, 0.0);
    if contacts::is_falling_far(motion, &before) || (is_out && !lay_on_bottom) {
        letters.push(contacts::falling(motion));
    }
    if is_out {
        (motion.position.cell.y, motion.position.offset.y) = (bottom, 0.0);
        motion.velocity = Vec3::ZERO;
        turn.has_ended = snapshot.items.stack_of(&turn.after.facts).is_none();
    }
    // Only one that was on the ground has been pushed.
    let awaits_push = jostle.is_touching && motion.is_grounded && !before.is_grounded;
    motion.is_resting = motion.position == before.position
        && motion.velocity == Vec3::ZERO
        && !is_walking
        && !awaits_push;
    letters
}
