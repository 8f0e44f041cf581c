//! Finding a route, keeping to it, and finding another when it no longer leads anywhere.

use glam::Vec3;
use loam_map::{BlockEffects, BlockType, Cell, ColumnPos, Edit, Value};
use loam_objects::{Motion, Object, Planning, Walk};
use loam_path::{Agent, Search, SearchStatus, Stand, Terrain};

use super::physics::{Mover, Stride};
use super::separation::Jostle;
use super::turn::Turn;
use crate::effect::Effect;
use crate::objects::{ObjectEffect, ObjectType};
use crate::snapshot::Snapshot;

/// How much of a search is tried within a turn. Most end well before it.
const QUICK_WORK: u32 = 192;
/// How many stands a search may visit, however near its goal is.
const MIN_BUDGET: u32 = 8192;
/// What a search's budget gains for the square of the distance to its goal.
const BUDGET_PER_SQUARED_CELL: u32 = 16;
const MAX_BUDGET: u32 = 65_536;
const MAX_SETBACKS: u8 = 3;
/// A walker who touches others has reached a stand within so many cells of it.
const CROWDED_REACH: f32 = 0.6;
/// The same for the last stand of a route, whose cell the walker has to be in.
const CROWDED_LAST_REACH: f32 = 0.45;
/// One that is further than this from its next stand has been pushed off its route.
const MAX_STRAYING: f32 = 3.0;

/// What a search has come to.
#[derive(PartialEq)]
pub(crate) enum Finding {
    Route(Vec<Stand>),
    /// There is no way to the goal, and this route leads as near to it as any.
    Nearest(Vec<Stand>),
    /// The object or its type is gone.
    Nothing,
    Unfinished,
}

impl Finding {
    pub(super) fn of(search: &mut Search, terrain: &mut Terrain, work: u32) -> Self {
        match search.run(terrain, work) {
            SearchStatus::Route(route) => Self::Route(route),
            SearchStatus::NoWay => Self::Nearest(search.nearest_route()),
            SearchStatus::Unfinished => Self::Unfinished,
        }
    }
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
        let (goal, mut terrain) = (walk.goal, terrain(snapshot, &kind.agent, feet));
        let mut search = begin_search(&turn.after, goal, &kind.agent, &mut terrain);
        let effect =
            take_route(&mut turn.after, Finding::of(&mut search, &mut terrain, QUICK_WORK));
        turn.effects.extend(effect);
        // A follower sets out again and again, and would lose ground at each first corner.
        if let Some(Walk { follow: Some(_), route: Some(route), next, .. }) = &mut turn.after.walk {
            *next += usize::from(route.first_chunk().is_some_and(|&it| terrain.can_cut(it)));
        }
    }
}

/// Begins a search from where `object` is.
pub(super) fn begin_search(
    object: &Object,
    goal: Cell,
    agent: &Agent,
    terrain: &mut Terrain,
) -> Search {
    let start = Stand::at(object.motion.position, agent);
    // With nowhere to stand at the goal no way leads there, so a long search would be in vain.
    let (goal, least) =
        terrain.stand_near(goal).map_or((goal, QUICK_WORK / 2), |it| (it.cell(), MIN_BUDGET));
    let goal = goal.clamp(start.cell() - (1 << 20), start.cell() + (1 << 20));
    let squared = goal.as_dvec3().distance_squared(start.cell().as_dvec3()) as u32;
    let budget = squared.saturating_mul(BUDGET_PER_SQUARED_CELL).saturating_add(least);
    Search::new(start, goal, budget.min(MAX_BUDGET))
}

pub(super) fn terrain<'a>(snapshot: &'a Snapshot, agent: &Agent, start: Cell) -> Terrain<'a> {
    Terrain::new(&snapshot.map, &snapshot.inputs.traits.footings, agent, start)
}

/// Has `object` act on what its search has come to.
pub(crate) fn take_route(object: &mut Object, finding: Finding) -> Option<Effect> {
    let walk = object.walk.as_mut()?;
    let falls_short = matches!(finding, Finding::Nearest(_));
    match finding {
        Finding::Unfinished => {
            (walk.route, walk.planning) = (None, Planning::Waiting);
            Some(Effect::FindRoute(object.id))
        }
        Finding::Route(route) | Finding::Nearest(route)
            if route.len() > usize::from(falls_short) =>
        {
            let (next, route) = (1.min(route.len() - 1), Some(route.into()));
            *walk =
                Walk { planning: Planning::Done, route, next, seconds: 0.0, falls_short, ..*walk };
            (object.motion.is_resting, object.motion.is_cruising) = (false, false);
            None
        }
        _ => {
            // It may have held on to a ladder while it waited.
            (walk.falls_short, object.motion.is_resting) = (true, false);
            finish(object)
        }
    }
}

/// How the object is to move in the next `seconds`, if it is walking.
pub(super) fn stride(
    turn: &mut Turn,
    mover: &Mover,
    effects: &BlockEffects,
    jostle: &Jostle,
    seconds: f32,
) -> Option<Stride> {
    let (motion, agent) = (&mut turn.after.motion, &mover.kind.agent);
    let speed = mover.kind.speed.clamp(0.01, ObjectType::MAX_SPEED);
    let walk = turn.after.walk.as_mut()?;
    let route = walk.route.as_deref()?;
    let (feet, is_on_ladder) = (motion.position, mover.is_on_ladder(effects));
    let terrain = || Terrain::new(mover.map, mover.footings, agent, feet.cell);
    let way_to = |stand: Stand| (stand.position(agent).point() - feet.point()).as_vec3();
    let is_free_towards = |stand: Stand| {
        let dives = || [stand.cell(), feet.cell].into_iter().any(|it| terrain().is_submerged(it));
        mover.hovers(feet) || (agent.can_swim && motion.is_in_fluid == Some(true) && dives())
    };
    let way = way_to(route[walk.next]);
    let mut is_free = !motion.is_cruising && is_free_towards(route[walk.next]);
    let (is_last, reach) = (walk.next + 1 == route.len(), way.with_y(0.0).length());
    let (scale, is_slippery) = (effects.speed_scale(), effects.friction < 1.0 && !is_free);
    // On a ladder the next stand may be straight above, and on ice a whole stride takes many steps.
    let max_rise = if is_free {
        0.05
    } else if is_on_ladder {
        0.01
    } else {
        0.9
    };
    let pace = if is_slippery { motion.velocity.length().clamp(0.01, speed) } else { speed };
    let mut max_reach = if is_last { 0.01 } else { pace * scale * seconds };
    if jostle.is_touching && !is_on_ladder && (is_last || way.y.abs() < 0.05) {
        let is_past = || !is_last && way_to(route[walk.next + 1]).length() < reach;
        let slack = if is_last { CROWDED_LAST_REACH } else { CROWDED_REACH };
        max_reach = max_reach.max(if is_past() { 2.0 * slack } else { slack });
    }
    let has_reached = way.y.abs() < max_rise && reach <= max_reach;
    let is_at_end = (is_last && has_reached) || jostle.is_goal_taken;
    if motion.is_grounded && is_at_end {
        if is_slippery {
            motion.velocity = Vec3::ZERO;
        }
        if is_free && is_last && has_reached && reach <= 0.01 {
            // Or it might hover a hair below its cell.
            motion.position = route[walk.next].position(agent);
        }
        let effect = (walk.planning == Planning::Done).then(|| finish(&mut turn.after));
        turn.effects.extend(effect.flatten());
        return None;
    }
    if motion.is_grounded && has_reached {
        let cuts = route[walk.next..].first_chunk().is_some_and(|&it| terrain().can_cut(it));
        (walk.next, walk.seconds) = (walk.next + 1 + usize::from(cuts), 0.0);
        is_free = is_free_towards(route[walk.next]);
    }
    let (target, way) = (route[walk.next], way_to(route[walk.next]));
    let (level, mut rise) = (way.with_y(0.0), way.y);
    if is_on_ladder && level.length() > 0.05 {
        // It leaves a ladder at just the height of its last stand, or rungs might be in the way.
        let sag = way_to(route[walk.next.saturating_sub(1)]).y;
        rise = rise.max(if sag.abs() < 0.05 { sag } else { 0.0 });
    }
    // A queue takes as long as it takes, and a fall in low gravity is slow.
    let is_slowed = is_slippery
        || jostle.is_touching
        || (!motion.is_grounded && mover.kind.gravity_scale < 1.0);
    if !jostle.is_queueing() {
        walk.seconds += seconds * scale.min(1.0) * if is_slowed { 0.25 } else { 1.0 };
    }
    let is_stuck = walk.seconds > 1.5 + 2.0 / speed;
    if is_stuck || (jostle.is_touching && level.length() > MAX_STRAYING) {
        (walk.route, walk.planning) = (None, Planning::Needed);
        walk.setbacks += u8::from(is_stuck);
        walk.falls_short |= walk.setbacks > MAX_SETBACKS;
        let effect = (walk.setbacks > MAX_SETBACKS).then(|| finish(&mut turn.after));
        turn.effects.extend(effect.flatten());
        return None;
    }
    face(motion, level);
    if agent.can_open_doors {
        turn.effects.extend(target.cells(agent).cells().filter_map(|cell| opening(cell, mover)));
    }
    let mut velocity = Vec3::clamp_length_max(level / (seconds * scale), speed);
    if is_free {
        velocity = velocity.with_y((rise / seconds).clamp(-speed, speed)).clamp_length_max(speed);
    }
    Some(Stride { velocity, rise, is_free })
}

/// Turns an object to look along `way`, unless that is straight up or down.
pub(super) fn face(motion: &mut Motion, way: Vec3) {
    if way.with_y(0.0).length() > 0.05 {
        motion.facing = (-way.x).atan2(-way.z);
    }
}

/// Ends the walk of an object that has gone as far as it can. A follower waits there instead.
fn finish(object: &mut Object) -> Option<Effect> {
    let walk = object.walk.as_mut()?;
    if walk.follow.is_some() {
        (walk.route, walk.planning) = (None, Planning::Done);
        return None;
    }
    let message = if walk.falls_short { "blocked" } else { "arrived" };
    end(object, message)
}

fn opening(cell: Cell, mover: &Mover) -> Option<Effect> {
    let (map, table) = (mover.map, mover.map.table());
    let door = map.get(cell).filter(|&it| mover.footings.is_door(it))?;
    let edit = match table[door].behavior.opens_into.as_ref().and_then(|name| table.id(name)) {
        Some(open) => Edit::Block { cell, block: table.placed(open, door.orientation()) },
        None => Edit::of_state(cell, BlockType::OPEN, "true"),
    };
    Some(Effect::Edit(map.linked(edit)))
}

pub(super) fn end(object: &mut Object, message: &'static str) -> Option<Effect> {
    let goal = Value::Vector3i(object.walk.take()?.goal);
    Some(Effect::Object(ObjectEffect::Notify(object.id, message, goal)))
}
