//! Finding a route, keeping to it, and finding another when it no longer leads anywhere.

use glam::Vec3;
use loam_map::{BlockEffects, BlockType, Cell, ColumnPos, Edit, Value};
use loam_objects::{Kind, Object, Planning, Walk};
use loam_path::{Agent, Search, SearchStatus, Stand, Terrain};

use super::turn::Turn;
use crate::effect::Effect;
use crate::objects::{ObjectEffect, ObjectType};
use crate::snapshot::Snapshot;

/// How much of a search is tried within a turn. Most end well before it.
const QUICK_WORK: u32 = 192;
/// A search's least budget, what it gains for the square of its distance, and its greatest.
const BUDGETS: [u32; 3] = [8192, 16, 65_536];
const MAX_SETBACKS: u8 = 3;

/// What a walker wants of one step.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    /// The horizontal velocity, in cells a second.
    pub velocity: Vec3,
    /// How far above its feet the walker has to get, should something stop it.
    pub rise: f32,
}

impl Stride {
    pub const STILL: Self = Self { velocity: Vec3::ZERO, rise: 0.0 };
}

/// Whether an object of that `kind` has hold of a climbable block.
pub(super) fn is_on_ladder(kind: &ObjectType, effects: &BlockEffects) -> bool {
    (effects.is_in_climbable || effects.is_atop_climbable)
        && kind.kind == Kind::Mobile
        && kind.agent.can_climb
}

/// Gives the object a route, if it needs one and that is quickly found.
pub(super) fn plan(turn: &mut Turn, kind: &ObjectType, snapshot: &Snapshot) {
    let Some(walk) = &mut turn.after.walk else { return };
    let ahead =
        walk.route.as_deref().map_or(&[][..], |route| &route[walk.next.saturating_sub(1)..]);
    let (changed, feet) = (&snapshot.inputs.changed, turn.after.motion.position.cell);
    let is_affected =
        !changed.is_empty() && ahead.iter().any(|it| changed.contains(&ColumnPos::of(it.cell())));
    if is_affected && !terrain(snapshot, &kind.agent, feet).allows(ahead) {
        (walk.route, walk.planning) = (None, Planning::Needed);
    }
    if walk.planning == Planning::Needed && turn.after.motion.is_grounded {
        let search = begin_search(&turn.after, &kind.agent, snapshot);
        let finding = search.map_or(SearchStatus::NoWay, |mut it| {
            it.run(&mut terrain(snapshot, &kind.agent, feet), QUICK_WORK)
        });
        let effect = follow(&mut turn.after, finding);
        turn.effects.extend(effect);
    }
}

/// Begins a search for the object's goal. `None` if there is nowhere to stand near that.
pub(super) fn begin_search(object: &Object, agent: &Agent, snapshot: &Snapshot) -> Option<Search> {
    let (start, [least, per_cell, most]) = (Stand::at(object.motion.position, agent), BUDGETS);
    let goal =
        terrain(snapshot, agent, start.cell()).stand_near(object.walk.as_ref()?.goal)?.cell();
    let squared = goal.as_dvec3().distance_squared(start.cell().as_dvec3()) as u32;
    Some(Search::new(start, goal, squared.saturating_mul(per_cell).saturating_add(least).min(most)))
}

pub(super) fn terrain<'a>(snapshot: &'a Snapshot, agent: &Agent, start: Cell) -> Terrain<'a> {
    Terrain::new(&snapshot.map, &snapshot.inputs.traits.footings, agent, start)
}

/// Has `object` act on what its search has come to.
pub(crate) fn follow(object: &mut Object, finding: SearchStatus) -> Option<Effect> {
    let walk = object.walk.as_mut()?;
    match finding {
        SearchStatus::NoWay => {
            // It may have held on to a ladder while it waited.
            object.motion.is_resting &= !object.motion.is_near_special;
            end(object, "blocked")
        }
        SearchStatus::Unfinished => {
            (walk.route, walk.planning) = (None, Planning::Waiting);
            Some(Effect::FindRoute(object.id))
        }
        SearchStatus::Route(route) => {
            let next = 1.min(route.len() - 1);
            *walk = Walk {
                planning: Planning::Done,
                route: Some(route.into()),
                next,
                seconds: 0.0,
                ..walk.clone()
            };
            object.motion.is_resting = false;
            None
        }
    }
}

/// How the object is to move in the next `seconds`, if it is walking.
pub(super) fn stride(
    turn: &mut Turn,
    kind: &ObjectType,
    effects: &BlockEffects,
    snapshot: &Snapshot,
    seconds: f32,
) -> Option<Stride> {
    let (motion, agent, speed) =
        (&mut turn.after.motion, &kind.agent, kind.speed.clamp(0.01, ObjectType::MAX_SPEED));
    let walk = turn.after.walk.as_mut()?;
    let route = walk.route.as_deref()?;
    let way_to = |stand: Stand| (stand.position(agent).point() - motion.position.point()).as_vec3();
    let way = way_to(route[walk.next]);
    let (is_last, reach) = (walk.next + 1 == route.len(), way.with_y(0.0).length());
    let (scale, is_slippery) = (effects.speed_scale(), effects.friction < 1.0);
    // On a ladder the next stand may be straight above, and on ice a whole stride takes many steps.
    let max_rise = if is_on_ladder(kind, effects) { 0.01 } else { 0.9 };
    let pace = if is_slippery { motion.velocity.length().clamp(0.01, speed) } else { speed };
    if motion.is_grounded
        && way.y.abs() < max_rise
        && reach <= if is_last { 0.01 } else { pace * scale * seconds }
    {
        if is_last {
            if is_slippery {
                motion.velocity = Vec3::ZERO;
            }
            let effect = (walk.planning == Planning::Done).then(|| end(&mut turn.after, "arrived"));
            turn.effects.extend(effect.flatten());
            return None;
        }
        let corner = route[walk.next..].first_chunk().copied();
        let cuts =
            corner.is_some_and(|it| terrain(snapshot, agent, motion.position.cell).can_cut(it));
        (walk.next, walk.seconds) = (walk.next + 1 + usize::from(cuts), 0.0);
    }
    let (target, way) = (route[walk.next], way_to(route[walk.next]));
    let mut rise = way.y;
    if is_on_ladder(kind, effects) && way.with_y(0.0).length() > 0.05 {
        // It leaves a ladder at just the height of its last stand, or rungs might be in the way.
        let sag = way_to(route[walk.next.saturating_sub(1)]).y;
        rise = rise.max(if sag.abs() < 0.05 { sag } else { 0.0 });
    }
    walk.seconds += seconds * scale.min(1.0) * if is_slippery { 0.25 } else { 1.0 };
    if walk.seconds > 1.5 + 2.0 / speed {
        (walk.route, walk.planning, walk.setbacks) = (None, Planning::Needed, walk.setbacks + 1);
        let effect = (walk.setbacks > MAX_SETBACKS).then(|| end(&mut turn.after, "blocked"));
        turn.effects.extend(effect.flatten());
        return None;
    }
    let level = way.with_y(0.0);
    if level.length() > 0.05 {
        motion.facing = (-level.x).atan2(-level.z);
    }
    if agent.can_open_doors {
        turn.effects.extend(target.cells(agent).cells().filter_map(|cell| opening(cell, snapshot)));
    }
    Some(Stride { velocity: Vec3::clamp_length_max(level / (seconds * scale), speed), rise })
}

fn opening(cell: Cell, snapshot: &Snapshot) -> Option<Effect> {
    let (map, table) = (&snapshot.map, snapshot.map.table());
    let door = map.get(cell).filter(|&it| snapshot.inputs.traits.footings.is_door(it))?;
    let edit = match table[door].behavior.opens_into.as_ref().and_then(|name| table.id(name)) {
        Some(open) => Edit::Block { cell, block: table.placed(open, door.orientation()) },
        None => Edit::of_state(cell, BlockType::OPEN, "true"),
    };
    Some(Effect::Edit(map.linked(edit)))
}

fn end(object: &mut Object, message: &'static str) -> Option<Effect> {
    let goal = Value::Vector3i(object.walk.take()?.goal);
    Some(Effect::Object(ObjectEffect::Notify(object.id, message, goal)))
}
