//! Objects: what the game and the players do to them, and what is saved of them.

use glam::EulerRot;
use loam_objects::Object;
use loam_protocol::{HOST, Interaction, PeerId, Pose};
use loam_sim::{ObjectError, ObjectSettings, Simulation};

use super::Server;
use super::saving::{store, stored};
use crate::SaveReport;
use crate::keeper::Keeper;

/// Names in the world's data. The second is followed by a region's X and Z.
const SETTINGS: &str = "\0object settings";
const REGION: &str = "\0objects ";

impl Server {
    /// The simulation, to spawn objects and give them orders.
    pub fn simulation_mut(&mut self) -> &mut Simulation {
        &mut self.simulation
    }

    /// Sets the types of objects. With none, those that there are sleep.
    pub fn set_object_settings(&mut self, settings: Option<ObjectSettings>) {
        let is_new = self.simulation.objects().object_settings() != settings.as_ref();
        match &settings {
            None => self.keeper.set_world_data(SETTINGS, Default::default()),
            Some(settings) if is_new => store(&mut self.keeper, SETTINGS, settings),
            Some(_) => {}
        }
        if is_new {
            self.simulation.objects_mut().set_object_settings(settings);
        }
    }

    /// Says where the host's own player is, if it has one.
    pub fn set_own_player(&mut self, pose: Option<Pose>) {
        self.own_player = pose;
        self.follow_players();
    }

    /// Has the player of `peer` do something to an object.
    pub fn interact(
        &mut self,
        peer: PeerId,
        Interaction { object, action, payload }: Interaction,
    ) -> Result<(), ObjectError> {
        self.simulation.objects_mut().interact(peer, object, action, payload)
    }

    pub(super) fn follow_players(&mut self) {
        let guests = self.guests.crowd.poses().filter(|&(peer, _)| peer != HOST);
        let players = self.own_player.map(|pose| (HOST, pose)).into_iter().chain(guests);
        let mut players: Vec<_> = players
            .map(|(peer, pose)| (peer, pose.position, pose.rotation.to_euler(EulerRot::YXZ).0))
            .collect();
        players.sort_unstable_by_key(|&(peer, ..)| peer);
        if self.simulation.objects().object_settings().is_none() {
            players.clear();
        }
        let placed = std::mem::replace(&mut self.placed, players.iter().map(|it| it.0).collect());
        for peer in placed.into_iter().filter(|peer| self.placed.binary_search(peer).is_err()) {
            self.simulation.objects_mut().remove_player(peer, false);
        }
        for (peer, position, facing) in players {
            self.simulation.objects_mut().place_player(peer, position, facing, &[]);
        }
    }

    /// Delivers all that is on its way to the player of `peer`, whose object is about to go. The
    /// tick that is running may have given it something.
    pub fn see_off(&mut self, peer: PeerId) {
        self.serve_players();
        if self.simulation.objects().player(peer).is_some() {
            self.finish_tick();
            self.settle_simulation();
        }
    }

    pub(super) fn serve_players(&mut self) {
        self.follow_players();
        for (peer, interaction) in std::mem::take(&mut self.guests.interactions) {
            // What was in reach on a guest's screen may be gone by now.
            let _ = self.interact(peer, interaction);
        }
    }

    pub(super) fn resume_objects(&mut self) {
        let settings = stored(&mut self.keeper, SETTINGS);
        self.simulation.objects_mut().set_object_settings(settings);
    }

    pub(super) fn store_objects(&mut self) {
        for ((x, z), objects) in self.simulation.objects_mut().take_unsaved_objects() {
            if self.keeper.has_save() {
                self.keeper.slow_data.push((
                    format!("{}{x} {z}", &REGION[1..]),
                    loam_objects::to_bytes(&objects).into(),
                ));
            }
        }
    }
}

/// The objects that the save has.
pub(super) fn take_saved(keeper: &mut Keeper) -> Vec<Object> {
    let mut objects = Vec::new();
    for (name, bytes) in keeper.game.values.extract_if(.., |name, _| name.starts_with(REGION)) {
        match loam_objects::from_bytes(&bytes) {
            Some(saved) => objects.extend(saved),
            None => keeper.reports.push_back(SaveReport::DamagedData(name)),
        }
    }
    objects
}
