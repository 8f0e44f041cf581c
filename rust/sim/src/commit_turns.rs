//! Putting in objects' turns and routes, on the main thread.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use loam_map::Map;
use loam_objects::{Object, Planning};

use crate::objects::DueTurn;
use crate::seen_cells::Verdict;
use crate::turns::{self, Movement, RouteSearch, Turn, Turns};
use crate::world::SimWorld;

/// A slice of a tick ends with the call or the turn that brings its effects to this many.
pub(crate) const EFFECTS_PER_SLICE: usize = 2048;
/// A player's script may answer a message with another, and so on without end.
const SETTLING_ROUNDS: usize = 4;
/// A player's script may be slow. Its messages then wait for the next tick.
const MAX_SETTLING_TIME: Duration = Duration::from_millis(500);

/// Puts in a slice of `movements`, and returns whether the slice may go on to something else. Those whose
/// objects have changed meanwhile go to `turns`, to be judged.
pub(crate) fn put_in_movements(
    movements: &mut VecDeque<Vec<Movement>>,
    turns: &mut VecDeque<Turn>,
    world: &mut SimWorld,
) -> bool {
    const LISTS_PER_SLICE: usize = 32;
    let table = &mut world.objects.table;
    for list in movements.drain(..movements.len().min(LISTS_PER_SLICE)) {
        let objects =
            list.iter().filter_map(|it| table.population.loaded().locate(it.id, it.address));
        objects.for_each(|(_, object)| object.prefetch());
        for movement in list {
            match table.disturbed.as_ref().and_then(|it| it.get(&movement.id)) {
                Some(before) => turns.push_back(movement.into_turn(before)),
                None => {
                    table.move_along(movement.id, movement.address, |object| movement.apply(object))
                }
            }
        }
    }
    movements.is_empty()
}

/// Puts in a slice of `turns`, and returns whether the slice may go on to something else.
pub(crate) fn put_in_turns(
    turns: &mut VecDeque<Turn>,
    world: &mut SimWorld,
    map: &mut Map,
) -> bool {
    let mut taken = 0;
    while let Some(turn) = turns.pop_front() {
        let turn = match judge(&turn, world, map) {
            (Verdict::Holds, None) => Some(turn),
            (Verdict::Holds, Some(after)) => Some(Turn { after, ..turn }),
            (Verdict::Stale, _) if world.output.edits.is_empty() => {
                taken = EFFECTS_PER_SLICE;
                take_again(&turn, world, map)
            }
            (Verdict::Stale | Verdict::Early, _) => {
                turns.push_front(turn);
                return false;
            }
        };
        if let Some(turn) = turn {
            taken += turn.effects.len();
            put_in(turn, true, world, map);
        }
        if taken >= EFFECTS_PER_SLICE || world.output.edits.has_large() {
            return false;
        }
    }
    true
}

/// Gives an object the result of its search, or keeps the search for the next tick.
pub(crate) fn put_in_route(search: RouteSearch, world: &mut SimWorld, map: &Map) {
    let population = world.objects.population();
    let Some((mut object, finding)) = world.routes.take_back(search, population) else { return };
    let effect = match finding.filter(|_| world.inputs.runs(&object)) {
        Some(finding) => turns::take_route(&mut object, finding),
        None => {
            if let Some(walk) = &mut object.walk {
                walk.planning = Planning::Needed;
            }
            object.motion.is_resting = false;
            None
        }
    };
    world.objects.table.replace(object.id, Some(object));
    if let Some(effect) = effect {
        world.apply(effect, map);
    }
}

/// Gives players, and the objects that they have interacted with, the next tick's messages now.
pub(crate) fn deliver_players_mail(world: &mut SimWorld, map: &mut Map) {
    let (start, tick) = (Instant::now(), world.inputs.tick + 1);
    for _ in 0..SETTLING_ROUNDS {
        let receivers = world.objects.players_receivers(tick);
        for id in receivers.into_iter().take_while(|_| start.elapsed() < MAX_SETTLING_TIME) {
            if let Some(turn) = world.lend(map, |it| turns::take_mail(id, it, &world.interpreter)) {
                put_in(turn, false, world, map);
            }
        }
    }
    world.objects.forget_answered_interactions(tick);
}

/// Puts in the object and its effects together, so that no save or script sees half of a trade.
fn put_in(turn: Turn, is_of_tick: bool, world: &mut SimWorld, map: &Map) {
    let table = &mut world.objects.table;
    // An object's turn in the tick is no disturbance to that tick.
    let disturbed = table.disturbed.take_if(|_| is_of_tick);
    table.replace(turn.id, Some(turn.after));
    if is_of_tick {
        table.disturbed = disturbed;
    }
    world.apply_all(turn.effects, map);
    if turn.has_ended {
        world.objects_mut().despawn(turn.id);
    }
}

/// What was done to the turn's object meanwhile wins. If the two changes do not clash, this also
/// gives the object with both.
fn judge(turn: &Turn, world: &SimWorld, map: &Map) -> (Verdict, Option<Object>) {
    let (table, mut merged) = (&world.objects.table, None);
    if let Some(base) = table.disturbed.as_ref().and_then(|it| it.get(&turn.id)) {
        let present = table.get(turn.id).filter(|it| !turn.has_ended || it.facts == base.facts);
        merged = present.and_then(|present| turn.after.merged(present, base));
        if merged.is_none() {
            return (Verdict::Stale, None);
        }
    }
    let own = Some(merged.as_ref().unwrap_or(&turn.after));
    match &turn.seen_cells {
        Some(seen) => (world.judge(&turn.effects, seen, own, map), merged),
        None => (Verdict::Stale, None),
    }
}

/// Takes a turn again in the world as it now is, so that its scripts meet the present limits.
fn take_again(turn: &Turn, world: &SimWorld, map: &mut Map) -> Option<Turn> {
    let before = world.objects.table.get(turn.id)?;
    let due = DueTurn { id: turn.id, address: before.into(), gets_mail: turn.gets_mail };
    let Turns { mut movements, mut eventful } =
        world.lend(map, |it| turns::take_all(&[due], it, &world.interpreter));
    eventful.pop().or(movements.pop().map(|it| it.into_turn(before)))
}
