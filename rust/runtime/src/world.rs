//! One world, alone, hosting or as a guest.

use std::collections::VecDeque;
use std::time::Duration;

use loam_client::{Horizon, Players, Replica, View};
use loam_jobs::Pool;
use loam_light::{LightChanges, LightMap};
use loam_link::Transport;
use loam_map::{Area, BlockType, Cell, CellBox, Changes, Edit, Map, TableError};
use loam_objects::Population;
use loam_path::Agent;
use loam_protocol::{Notice, Packet, PeerId, Pose};
use loam_server::Server;
use loam_sim::Weather;

use crate::interest::{Interest, area_of};
use crate::lighter::Lighter;
use crate::network::Network;
use crate::paths::{PathId, Paths};
use crate::role::Role;
use crate::waits::{Goal, Progress, Waits, is_lit};
use crate::{Event, HoldError, Statistics, Traffic, Viewer, WaitId, WorldEditError};

/// Past this many changed chunks in one step, one box round them all is reported instead.
const MAX_CHANGED_BOXES: usize = 256;

/// A running world. Each frame, its driver
///
/// 1. calls [`receive`](Self::receive),
/// 2. decides the [server](Self::server)'s requests, runs its script tasks and has it simulate,
/// 3. calls [`advance`](Self::advance),
/// 4. takes meshes from the [view](Self::view) and the [horizon](Self::horizon), and
/// 5. calls [`finish_step`](Self::finish_step),
///
/// and [polls](Self::poll_event) after any of them.
pub struct World {
    role: Role,
    network: Option<Network>,
    interest: Interest,
    lighter: Lighter,
    view: View,
    horizon: Horizon,
    players: Players,
    waits: Waits,
    paths: Paths,
    events: VecDeque<Event>,
    pool: Pool,
}

impl World {
    /// A world of this peer's own. `pool` is the one that `server` was made with.
    pub fn new(server: Server, pool: Pool) -> Self {
        Self::with_role(Role::Host(Box::new(server)), None, pool)
    }

    pub(crate) fn guest(replica: Replica, link: Box<dyn Transport>, pool: Pool) -> Self {
        Self::with_role(Role::Guest(Box::new(replica)), Some(Network::new(link)), pool)
    }

    fn with_role(role: Role, network: Option<Network>, pool: Pool) -> Self {
        let limits = role.limits();
        Self {
            role,
            network,
            interest: Interest::new(limits),
            lighter: Lighter::new(&pool),
            view: View::new(&pool),
            horizon: Horizon::new(&pool),
            players: Players::default(),
            waits: Waits::default(),
            paths: Paths::new(&pool),
            events: VecDeque::new(),
            pool,
        }
    }

    /// The blocks.
    #[inline]
    pub fn map(&self) -> &Map {
        self.role.map()
    }

    /// The light, as of the last step.
    #[inline]
    pub fn light(&self) -> &LightMap {
        self.lighter.lighting.light()
    }

    /// The meshes.
    pub fn view(&mut self) -> &mut View {
        &mut self.view
    }

    /// The far view's meshes.
    pub fn horizon(&mut self) -> &mut Horizon {
        &mut self.horizon
    }

    /// The other players.
    pub fn players(&self) -> &Players {
        &self.players
    }

    /// The objects: on a guest, those near it.
    pub fn population(&self) -> &Population {
        self.role.population()
    }

    /// Asks for a way over what is loaded at the next step.
    pub fn find_path(&mut self, from: Cell, to: Cell, agent: Agent) -> PathId {
        self.paths.ask(from, to, agent)
    }

    /// The authority, unless this is a guest.
    pub fn server(&mut self) -> Option<&mut Server> {
        match &mut self.role {
            Role::Host(server) => Some(server),
            Role::Guest(_) => None,
        }
    }

    /// The replica, if this is a guest.
    #[inline]
    pub fn replica(&self) -> Option<&Replica> {
        match &self.role {
            Role::Host(_) => None,
            Role::Guest(replica) => Some(replica),
        }
    }

    /// The same, to ask things of directly.
    pub fn replica_mut(&mut self) -> Option<&mut Replica> {
        match &mut self.role {
            Role::Host(_) => None,
            Role::Guest(replica) => Some(replica),
        }
    }

    /// The link, while it is hosting or a guest.
    pub fn link(&self) -> Option<&dyn Transport> {
        self.network.as_ref().map(|network| &*network.link)
    }

    /// What has gone over that link.
    pub fn traffic(&self) -> Traffic {
        self.network.as_ref().map(|network| network.traffic).unwrap_or_default()
    }

    /// The tick, and where it rains.
    pub fn weather(&self) -> Weather {
        self.role.weather()
    }

    /// Whether all that is held has its blocks, and those round it.
    pub fn has_held_areas(&self) -> bool {
        let is_loaded = |area: Area| self.map().holds_area(area.with_neighbors());
        self.interest.is_taken() && self.interest.held().all(is_loaded)
    }

    /// This peer's number.
    pub fn peer(&self) -> PeerId {
        self.role.peer()
    }

    /// The world's seed.
    pub fn seed(&self) -> i64 {
        self.role.seed()
    }

    /// Applies `edit` on a host, and predicts and requests it on a guest, where the author is
    /// always that guest.
    #[inline]
    pub fn edit(&mut self, edit: &Edit, author: PeerId) -> Result<(), WorldEditError> {
        self.role.edit(edit, author)
    }

    /// Adds a type to a host's table. A guest keeps it for when its host adds that name.
    pub fn add_block_type(&mut self, block_type: BlockType) -> Result<(), TableError> {
        self.role.add_block_type(block_type)
    }

    /// Replaces the viewers.
    pub fn set_viewers(&mut self, viewers: &[Viewer]) {
        self.interest.set_viewers(viewers);
    }

    /// Loads and lights `cells`, and keeps them until they are released as often.
    pub fn hold(&mut self, cells: CellBox) -> Result<WaitId, HoldError> {
        let area = self.interest.hold(cells, self.map().bounds())?;
        Ok(self.waits.add(Goal::Loaded(area)))
    }

    /// Undoes one [`Self::hold`] of the same chunks. Returns whether there was one.
    pub fn release(&mut self, cells: CellBox) -> bool {
        self.interest.release(cells, self.map().bounds())
    }

    /// Whether the part of `cells` that is in the world has its blocks and light.
    pub fn is_loaded(&self, cells: CellBox) -> bool {
        let area = area_of(cells, self.map().bounds());
        area.is_ok_and(|area| is_lit(area, &self.role, &self.lighter.lighting))
    }

    /// Finishes when all that is wanted is loaded, and all earlier edits are confirmed and shown.
    pub fn flush(&mut self) -> WaitId {
        self.waits.add(Goal::Flushed)
    }

    /// While this is on, no new wait begins, since there are edits that it has yet to be given.
    pub fn hold_back_waits(&mut self, is_on: bool) {
        self.waits.is_held_back = is_on;
    }

    /// Lets guests in over `link`. The world must be this peer's own.
    pub fn start_hosting(&mut self, link: Box<dyn Transport>) {
        self.stop_hosting();
        self.network = Some(Network::new(link));
    }

    /// Sends the guests away, and goes on alone.
    pub fn stop_hosting(&mut self) {
        let Role::Host(server) = &mut self.role else { return };
        server.kick_all("The host closed the game.");
        if let Some(mut network) = self.network.take() {
            network.transmit(&mut self.role);
        }
    }

    /// Tells the others where this peer's player is. Its velocity is worked out.
    pub fn report_pose(&mut self, pose: Pose, now: Duration) {
        if let Some(network) = &mut self.network {
            network.report_pose(&mut self.role, pose, now);
        }
    }

    /// Sends another peer one of the game's own packets, in order with this peer's edits.
    pub fn send_packet(&mut self, packet: Packet, is_reliable: bool) {
        self.role.send_packet(packet, is_reliable);
    }

    /// Takes in what has arrived from other peers.
    pub fn receive(&mut self, now: Duration) {
        let Some(network) = &mut self.network else { return };
        if let Err(parting) = network.receive(&mut self.role, now) {
            self.network = None;
            self.events.push_back(Event::Disconnected(parting));
        }
    }

    /// Moves loading, light and meshing on, and sends what there is to send.
    pub fn advance(&mut self, now: Duration) {
        if let Some(areas) = self.interest.take_areas() {
            self.role.want(&areas.loaded);
            self.lighter.lighting.set_areas(&areas.lit, self.role.map());
            self.view.set_areas(&areas.meshed, self.role.map());
            self.horizon.set_lookouts(&areas.lookouts);
        }
        let (withdrawn, asked) = self.horizon.take_requests();
        self.role.trade_tiles(&withdrawn, &asked, now);
        self.waits.begin(|| self.role.sync());

        let link = self.network.as_ref().map(|network| &network.link);
        let blocks = self.role.step(now, |peer| link.map_or(0, |link| link.backlog_bytes(peer)));
        if let Some(network) = &mut self.network {
            network.transmit(&mut self.role);
        }
        self.paths.step(self.role.map());
        let light = self.lighter.step(self.role.map(), &blocks);
        self.view.step(self.role.map(), &self.lighter.lighting, &blocks, &light);
        std::iter::from_fn(|| self.role.poll_tile()).for_each(|news| self.horizon.receive(news));
        self.horizon.step(self.role.map(), &mut self.view);
        self.report(&blocks, &light);
    }

    /// Ends the waits that are over. A flush also waits for `is_presented`, by which the engine
    /// says that it has caught up with the blocks.
    pub fn finish_step(&mut self, is_presented: bool) {
        let (role, interest, view) = (&self.role, &self.interest, &self.view);
        let progress = Progress {
            role,
            interest,
            lighting: &self.lighter.lighting,
            view,
            horizon: &self.horizon,
            is_presented,
        };
        self.events.extend(self.waits.take_finished(&progress).map(Event::Finished));
    }

    /// The next thing that happened.
    pub fn poll_event(&mut self, now: Duration) -> Option<Event> {
        self.poll_unsimulated(now).or_else(|| self.poll_simulated())
    }

    /// The same, of just what the simulation tells. That can be a great deal at once.
    pub fn poll_simulated(&mut self) -> Option<Event> {
        Some(match self.server()?.poll_simulation()? {
            loam_sim::Event::Object(event) => Event::Object(event),
            event => Event::Simulated(event),
        })
    }

    /// The next message to a player's object, ahead of the other events.
    pub fn poll_player_message(&mut self) -> Option<Event> {
        self.server()?.simulation_mut().poll_player_message().map(Event::Object)
    }

    /// The next thing that happened outside the simulation.
    pub fn poll_unsimulated(&mut self, now: Duration) -> Option<Event> {
        while let Some(notice) = self.role.poll_notice() {
            match notice {
                Notice::Moved(moved) => self.players.record(moved, now),
                Notice::Edited(record) => return Some(Event::Edited(record)),
                Notice::EditRefused(record) => return Some(Event::EditRefused(record)),
                Notice::Packet(packet, is_reliable) => {
                    return Some(Event::Packet(packet, is_reliable));
                }
                Notice::Placed(position) => return Some(Event::Placed(position)),
                Notice::Audited(chunk, is_equal) => return Some(Event::Audited(chunk, is_equal)),
                Notice::Object(event) => return Some(Event::Object(event)),
                Notice::Authenticating(player) => return Some(Event::PeerAuthenticating(player)),
                Notice::TurnedAway(peer) => return Some(Event::PeerTurnedAway(peer)),
                Notice::Rights(peer, rights) => return Some(Event::RightsChanged(peer, rights)),
                Notice::Joined(player) => {
                    self.players.add(player.peer);
                    return Some(Event::PeerJoined(player));
                }
                Notice::Left(peer, why) => {
                    self.players.remove(peer);
                    return Some(Event::PeerLeft(peer, why));
                }
            }
        }
        if let Some(dropped) = self.server().and_then(Server::poll_dropped_data) {
            return Some(Event::DataDropped(dropped));
        }
        let report = self.server().and_then(Server::poll_save_report);
        let event = report.map(Event::Save).or_else(|| self.events.pop_front());
        event.or_else(|| self.paths.poll().map(|(id, cells)| Event::Path(id, cells)))
    }

    /// Counts what is loaded, which takes a look at every column.
    pub fn statistics(&self) -> Statistics {
        let meshing = self.view.backlog() + self.view.edit_backlog();
        Statistics {
            pending_jobs: self.role.backlog() + self.lighter.lighting.backlog() + meshing,
            far_tiles: self.horizon.shown().count(),
            far_tiles_pending: self.horizon.backlog(),
            ..Statistics::of_loaded(self.map(), self.light())
        }
    }

    fn report(&mut self, blocks: &Changes, light: &LightChanges) {
        // In this order, since a column can get its light and lose it in one step.
        self.events.extend(light.lit.iter().map(|&(at, layers)| Event::Loaded(at, layers)));
        self.events.extend(light.dropped.iter().map(|&(at, layers)| Event::Unloaded(at, layers)));
        let changed = blocks.edited.values().map(|change| change.cells);
        if changed.len() > MAX_CHANGED_BOXES {
            self.events.extend(changed.reduce(CellBox::hull).map(Event::AreaChanged));
        } else {
            self.events.extend(changed.map(Event::AreaChanged));
        }
        self.events.extend(self.pool.take_panic().map(Event::Failed));
    }
}

impl Drop for World {
    /// What was said last, a guest's final edits above all, still goes out.
    fn drop(&mut self) {
        self.stop_hosting();
        self.replica_mut().into_iter().for_each(Replica::send_all_cargo);
        if let Some(network) = &mut self.network {
            network.transmit(&mut self.role);
        }
    }
}
