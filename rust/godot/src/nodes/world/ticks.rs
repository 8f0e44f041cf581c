//! Running the world's simulation, by the clock or on request.

use std::time::Duration;

use godot::prelude::*;
use loam_protocol::HOST;
use loam_server::Server;
use loam_sim::Event;

use super::LoamWorld;
use super::step::Step;
use crate::failure::Failure;
use crate::nodes::clock;
use crate::nodes::objects::LoamObjects;
use crate::nodes::simulation::LoamSimulation;
use crate::nodes::world_link::Weak;
use crate::session::{Budget, Session};

/// The handlers of the simulation's signals get this much of each frame, even when the budget is spent.
const HEARING_MSEC: f32 = 6.0;

impl LoamWorld {
    /// Finds the nodes that simulate it, and gives a host their settings.
    pub(in crate::nodes) fn find_simulators(this: &mut Gd<Self>) -> Result<(), Failure> {
        let (simulation, objects) = (LoamSimulation::of(this), LoamObjects::of(this));
        let mut node = this.bind_mut();
        (node.simulation, node.objects) =
            (Weak::new(simulation.as_ref()), Weak::new(objects.as_ref()));
        drop(node);
        Self::hand_over_settings(this)
    }

    fn hand_over_settings(this: &mut Gd<Self>) -> Result<(), Failure> {
        let (simulation, objects) = (this.bind().simulation.get(), this.bind().objects.get());
        let player = objects.as_ref().and_then(|objects| objects.bind().player_pose(this));
        let (mut node, mut faults) = (this.bind_mut(), Vec::new());
        let session = node.session_mut()?;
        if let Some(server) = session.world.server() {
            server.set_simulation(simulation.map(|it| it.bind().settings()));
            server.set_object_settings(objects.map(|it| it.bind().settings(&mut faults)));
            server.set_own_player(player);
        }
        faults
            .into_iter()
            .filter(|it| session.is_news(it))
            .for_each(|it| godot_warn!("LoamObjects: {it}, so it is left out"));
        Ok(())
    }

    /// For `LoamSimulation.step`.
    pub(in crate::nodes) fn run_ticks(
        mut this: Gd<Self>,
        simulation: Gd<LoamSimulation>,
        count: u64,
    ) -> Result<(), Failure> {
        this.bind_mut().session_mut()?.server()?;
        Self::find_simulators(&mut this)?;
        this.bind_mut().simulation = Weak::new(Some(&simulation));
        let step = Step::unhurried(this.instance_id());
        step.wait_for_held_areas().and_then(|()| step.run_ticks(count)).ok_or_else(Failure::closed)
    }
}

impl Step {
    pub(super) fn simulate(&self) -> Option<()> {
        let simulation = self.node()?.bind().simulation.get();
        // A signal's handler may pause it, or free it.
        let is_paused = || {
            simulation.as_ref().is_none_or(|it| !it.is_instance_valid() || it.bind().is_paused())
        };
        let hearing = Budget::starting_now(HEARING_MSEC);
        loop {
            let is_paused = is_paused();
            // The next tick waits until the game has heard all of the last.
            let simulate = |server: &mut Server| {
                server.simulate(clock(), is_paused || server.simulation().output().has_events())
            };
            let has_more = self.with(|it| it.world.server().is_some_and(simulate))?;
            self.hear(|| hearing.is_spent() && self.is_over_budget())?;
            if !has_more || self.is_over_budget() {
                return Some(());
            }
        }
    }

    /// Emits the messages that are on their way to and from players, such as `picked_up`. The others are
    /// saved with their objects, but a player's object is not.
    pub(super) fn hear_players(&self) -> Option<()> {
        if self.with(|it| std::mem::replace(&mut it.is_hearing_players, true))? {
            return Some(());
        }
        // With nobody to hear of it, an item that was picked up is put back instead.
        let is_heard =
            || Some(self.node()?.bind().objects.get()?.has_connections("message_received"));
        // A handler of `interact` may have the player pick something up, and so on.
        const ROUNDS: usize = 4;
        for _ in 0..ROUNDS {
            self.with(|session| session.world.server().map(Server::settle_simulation))?;
            let mut had_any = false;
            while is_heard() == Some(true)
                && let Some(event) = self.with(|session| session.world.poll_player_message())?
            {
                had_any = true;
                self.tell(event)?;
            }
            if !had_any {
                break;
            }
        }
        self.with(|session| session.is_hearing_players = false)
    }

    /// Emits players' messages if the host's own player has gone, before its object goes too.
    pub(super) fn see_own_player_off(&self) -> Option<()> {
        let node = self.node()?;
        let objects = node.bind().objects.get();
        let is_gone = objects.is_some_and(|it| it.bind().player_pose(&node).is_none());
        let has_object = |it: &mut Session| it.world.server()?.simulation().objects().player(HOST);
        if is_gone && self.with(has_object)?.is_some() {
            self.with(|session| session.world.server().map(|server| server.see_off(HOST)))?;
            self.hear_players()?;
        }
        Some(())
    }

    /// Emits the simulation's signals, until there are no more or it `is_enough`.
    fn hear(&self, is_enough: impl Fn() -> bool) -> Option<()> {
        while let Some(event) = self.with(|session| session.world.poll_simulated())? {
            self.tell(event)?;
            if is_enough() {
                break;
            }
        }
        Some(())
    }

    pub(super) fn tell_simulated(&self, event: Event) -> Option<()> {
        let block = if let Event::Dropped(_, block) = event { Some(block) } else { None };
        let (name, simulation) =
            (self.with(|it| it.names.of(block))?, self.node()?.bind().simulation.get());
        if let Some(simulation) = simulation {
            LoamSimulation::tell(&simulation, event, name);
        }
        Some(())
    }

    fn hand_over_settings(&self) -> Option<()> {
        LoamWorld::hand_over_settings(&mut self.node()?).ok()
    }

    fn wait_for_held_areas(&self) -> Option<()> {
        while !self.with(|session| session.world.has_held_areas())? {
            self.run_generator_script()?;
            self.advance(clock())?;
            self.tell_events()?;
            std::thread::sleep(Duration::from_micros(200));
        }
        Some(())
    }

    fn run_ticks(&self, count: u64) -> Option<()> {
        self.with(|session| session.world.server().map(|server| server.finish_tick()))??;
        self.hear(|| false)?;
        for _ in 0..count {
            self.with(Session::learn_new_types)?;
            self.hand_over_settings()?;
            self.with(|session| session.world.server().map(|server| server.run_tick()))??;
            self.hear(|| false)?;
            self.tell_events()?;
        }
        Some(())
    }
}
