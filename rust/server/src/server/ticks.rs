//! Running the simulation: when a tick begins, who hears of it, and what is saved of it.

use std::sync::Arc;
use std::time::Duration;

use loam_jobs::Pool;
use loam_map::{Cell, Edit, Map, Patch, PatchCause, Piece};
use loam_protocol::SIMULATION;
use loam_sim::{Event, HostRequest, Progress, ScheduleError, Settings, Simulation, State};

use super::Server;
use super::saving::{store, stored};
use crate::keeper::Keeper;

/// Names in the world's data, for JSON. No game can make one, since no script's text has a NUL.
const SETTINGS: &str = "\0simulation settings";
const STATE: &str = "\0simulation state";
const UNTOLD: &str = "\0simulation untold";
const TICK: &str = "\0simulation tick";

/// After a script has held up the main thread, frames get this many times as long before the next tick.
const REST_PER_STALL: u32 = 4;
const MAX_REST: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Pace {
    next_tick_at: Duration,
    has_stored_settings: bool,
}

impl Server {
    /// The simulation, to read.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Sets what is simulated from the next tick on. With none, the world is static.
    pub fn set_simulation(&mut self, settings: Option<Settings>) {
        let is_new = self.simulation.settings() != settings.as_ref();
        if !std::mem::replace(&mut self.pace.has_stored_settings, true) || is_new {
            store(&mut self.keeper, SETTINGS, &settings);
        }
        if is_new {
            self.simulation.set_settings(settings);
        }
    }

    /// Simulates as the game that last had this world did. If none ever has, that is the default.
    /// It is for a program with no game in it, so what only a game could take is kept or put back.
    pub fn resume_simulation(&mut self) {
        self.is_unattended = true;
        let settings = stored(&mut self.keeper, SETTINGS).unwrap_or(Some(Settings::default()));
        self.set_simulation(settings);
        self.resume_objects();
    }

    /// Begins a tick if one is due and it is not paused, and does a slice of the one that is running.
    /// Returns whether there is more to do at once. Ticks that are missed are not made up for.
    pub fn simulate(&mut self, now: Duration, is_paused: bool) -> bool {
        let rest = MAX_REST.min(self.simulation.take_stall() * REST_PER_STALL);
        if !rest.is_zero() {
            self.pace.next_tick_at = now + rest;
        }
        let period =
            self.simulation.settings().map(|it| Duration::from_secs(1) / it.ticks_per_second());
        if let Some(period) = period
            && !is_paused
            && now >= self.pace.next_tick_at
            && self.simulation.progress() == Progress::Idle
        {
            self.pace.next_tick_at =
                self.pace.next_tick_at.max(now.saturating_sub(period)) + period;
            self.begin_tick();
        }
        let was_running = self.simulation.progress() != Progress::Idle;
        self.advance_tick(false);
        was_running && self.simulation.progress() != Progress::Waiting
    }

    /// Ends the tick that is running, if one is, waiting for the workers.
    pub fn finish_tick(&mut self) {
        while self.simulation.progress() != Progress::Idle {
            self.advance_tick(true);
        }
    }

    /// That, and then one whole tick more.
    pub fn run_tick(&mut self) {
        self.finish_tick();
        self.begin_tick();
        self.finish_tick();
    }

    /// Has players get their messages, and the world's script its calls, without waiting for a tick.
    pub fn settle_simulation(&mut self) {
        self.simulation.settle(&mut self.map, &mut self.keeper.game);
        self.follow_simulation();
    }

    /// Has the block at `cell` sent `message` in `delay` seconds of ticks.
    pub fn schedule(&mut self, cell: Cell, delay: f64, message: &str) -> Result<(), ScheduleError> {
        self.simulation.schedule(cell, delay, message.into(), &self.map)
    }

    /// The next news of the simulation.
    pub fn poll_simulation(&mut self) -> Option<Event> {
        match self.is_unattended {
            true => self.simulation.poll_unheard_event(),
            false => self.simulation.poll_event(),
        }
    }

    pub(super) fn store_simulation(&mut self) {
        self.store_objects();
        if self.simulation.settings().is_some()
            || self.simulation.objects().object_settings().is_some()
            || self.simulation.tick() > 0
        {
            store(&mut self.keeper, TICK, &self.simulation.tick());
            store(&mut self.keeper, UNTOLD, &self.simulation.untold());
            store(&mut self.keeper, STATE, &self.simulation.state());
        }
    }

    /// Tells guests what the simulation has changed, and does what its scripts have asked for.
    pub(super) fn follow_simulation(&mut self) {
        let changed = self.simulation.output_mut().take_changed();
        self.keeper.drops.note_tick(&changed, &self.map);
        let changed = Some(changed).filter(|_| !self.guests.is_empty());
        for column in changed.unwrap_or_default().chunk_by(|a, b| a.0.column() == b.0.column()) {
            let cells = column[0].0.cells().hull(column[column.len() - 1].0.cells());
            let patch = Patch::new(PatchCause::Simulation, cells, |position| {
                let ((_, before), after) =
                    column.iter().find(|(at, _)| *at == position).zip(self.map.chunk(position))?;
                Piece::cut(after, after.difference(before))
            });
            self.relay(&Edit::Patch(Arc::new(patch)), SIMULATION);
        }
        while let Some(edit) = self.simulation.poll_edit() {
            // The simulation has checked it against the limits, by all that is loaded.
            let _ = self.apply(&edit, SIMULATION);
        }
        for request in self.simulation.output_mut().take_requests() {
            if let HostRequest::SetWorldData(name, value) = request {
                self.keeper.set_world_data(&name, value.to_bytes().into());
            }
        }
        self.simulation.output_mut().set_room_for_unloaded_edits(self.keeper.archive.room());
    }

    fn begin_tick(&mut self) {
        self.follow_players();
        self.keeper.archive.note_edits(&self.map);
        self.simulation.begin(&self.map, &|position| self.keeper.archive.is_altered(position));
    }

    fn advance_tick(&mut self, may_wait: bool) {
        self.simulation.output_mut().set_room_for_unloaded_edits(self.keeper.archive.room());
        self.simulation.advance(&mut self.map, &mut self.keeper.game, may_wait);
        self.follow_simulation();
    }
}

/// The simulation where the save left it.
pub(super) fn resume(seed: i64, map: &Map, keeper: &mut Keeper, pool: &Pool) -> Simulation {
    let (tick, state): (Option<u64>, Option<State>) = (stored(keeper, TICK), stored(keeper, STATE));
    let state = state.unwrap_or_default().saved_with(|| stored(keeper, SETTINGS).flatten());
    let mut simulation = Simulation::new(seed, tick.unwrap_or(0).min(1 << 62), state, map, pool);
    simulation.output_mut().restore_untold(stored(keeper, UNTOLD).unwrap_or_default());
    simulation.objects_mut().restore_objects(super::objects::take_saved(keeper));
    simulation
}
