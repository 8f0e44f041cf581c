//! One guest, as its host sees it.

use std::time::Duration;

use loam_map::{Area, BlockId, BlockTable, Cell, CellBox, ChunkPos, Edit, Map, Position};
use loam_protocol::{
    Dock, HOST, Interaction, Move, Packet, PeerId, Player, PlayerKey, RequestId, Rewind, Rights,
    TerrainLimits, ToGuest, ToHost, Welcome, WireEdit,
};
use loam_sim::Simulation;

use crate::GuestRules;
use crate::atlas::Atlas;
use crate::crowd::Sightings;
use crate::history::History;
use crate::loader::{Claimant, Loader};
use crate::requests::{Request, Requests};
use crate::rules::permits;
use crate::stream::Stream;
use crate::walker::Walker;

const JOIN_TIMEOUT: Duration = Duration::from_secs(60);
/// How far round a player the host loads the ground that its moves are checked against.
const ESCORT_CELLS: u32 = 16;

const WROTE_DATA: &str = "it tried to write block data";
pub(crate) const MALFORMED: &str = "it sent a malformed message";

/// A change that a guest asks for, and that is within the rules.
pub(crate) enum Wish {
    /// For a building, with what the guest saw in the cell.
    Edit(Edit, Option<BlockId>),
    /// With the box of the edit that it takes back.
    Rewind(Rewind, CellBox),
}

/// What a guest's request needs of others.
pub(crate) enum Errand {
    Decide(RequestId, Wish),
    PassOn(Packet),
    Interact(Interaction),
    Colors(Vec<[u8; 3]>),
}

/// How far a guest is on its way in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Admission {
    /// It was told that the host's game decides who comes in, and is yet to give its name.
    Challenged,
    /// The game is deciding. It knows nothing of the world.
    Authenticating,
    /// It was told which world this is, and is yet to give its name.
    Welcomed,
    Joined,
}

pub(crate) struct Guest {
    /// Its name is empty until it has given that.
    pub player: Player,
    pub admission: Admission,
    /// Whether its rights stay when those of guests in general change.
    pub has_own_rights: bool,
    /// Why its connection has ended. It stays until all that it asked for has had its turn.
    pub parting: Option<String>,
    pub stream: Stream,
    pub requests: Requests,
    pub walker: Walker,
    pub sightings: Sightings,
    pub history: History,
    dock: Dock,
    limits: TerrainLimits,
    escorted_at: Option<ChunkPos>,
    /// An edit that is in reach, and cannot be judged until its cell is loaded.
    unjudged: Option<(RequestId, Wish)>,
    /// The cell that was last loaded for that.
    judged_at: Option<Cell>,
    connected_at: Duration,
}

impl Guest {
    pub fn new(peer: PeerId, key: PlayerKey, rules: &GuestRules, now: Duration) -> Self {
        Self {
            player: Player { peer, name: String::new(), key, rights: rules.rights },
            admission: Admission::Challenged,
            has_own_rights: false,
            parting: None,
            stream: Stream::new(now),
            requests: Requests::default(),
            walker: Walker::default(),
            sightings: Sightings::default(),
            history: History::default(),
            dock: Dock::default(),
            limits: rules.terrain,
            escorted_at: None,
            unjudged: None,
            judged_at: None,
            connected_at: now,
        }
    }

    pub fn has_joined(&self) -> bool {
        self.admission == Admission::Joined
    }

    /// Whether all that it has asked for is dealt with.
    pub fn is_idle(&self) -> bool {
        self.requests.is_empty() && self.unjudged.is_none()
    }

    /// Whether its rights cover `wish`, with the blocks as they are now.
    pub fn may(&self, wish: &Wish, map: &Map) -> bool {
        match wish {
            Wish::Edit(edit, seen) => permits(self.player.rights, edit, *seen, map),
            Wish::Rewind(..) => self.player.rights == Rights::Builder,
        }
    }

    /// Tells it which world this is.
    pub fn welcome(&mut self, seed: i64, map: &Map) {
        let types = &map.table().types()[1..];
        let placeholders = types.iter().filter(|it| it.is_placeholder).map(|it| it.name.clone());
        let (bounds, limits) = (map.bounds(), self.limits);
        let welcome = Welcome { seed, bounds, placeholders: placeholders.collect(), limits };
        for message in ToGuest::new_blocks(types).chain([ToGuest::Welcome(welcome)]) {
            self.stream.send(&message);
        }
        self.admission = Admission::Welcomed;
    }

    /// The error says how the message breaks the protocol.
    pub fn receive(
        &mut self,
        message: ToHost,
        rules: &GuestRules,
        atlas: &Atlas,
        now: Duration,
    ) -> Result<(), &'static str> {
        match message {
            ToHost::Credit(bytes) => self.stream.credit(bytes as usize, now),
            ToHost::Join(_) => return Err("it joined twice, or with too long a name"),
            ToHost::Packet(packet) if self.admission == Admission::Authenticating => {
                self.requests.push(Request::Packet(Packet { peer: HOST, ..packet }))?;
            }
            _ if !self.has_joined() => return Err("it asked for something before joining"),
            ToHost::Want(areas) if self.limits.allow(&areas) => {
                self.stream.tiles.confine(&areas, self.limits.far_distance);
                self.requests.want(areas);
            }
            ToHost::Want(_) => return Err("it asked for too much terrain"),
            ToHost::Stand(moved) => self.walker.report_stand(self.own(moved)?, now),
            ToHost::Edit(_, WireEdit::Plain(Edit::Data { .. })) => return Err(WROTE_DATA),
            ToHost::Edit(_, WireEdit::Plain(Edit::Stroke(_)) | WireEdit::Patch(_)) => {
                return Err(MALFORMED);
            }
            ToHost::Edit(id, edit) => {
                self.requests.push(Request::Edit(
                    id,
                    edit,
                    self.walker.origin(rules.max_speed),
                    None,
                ))?;
            }
            ToHost::Build(id, cell, block, seen) => {
                let (edit, origin) =
                    (Edit::Block { cell, block }, self.walker.origin(rules.max_speed));
                self.requests.push(Request::Edit(id, WireEdit::Plain(edit), origin, Some(seen)))?;
            }
            ToHost::Part(bytes) => self.requests.push(Request::Part(bytes))?,
            ToHost::Rewind(id, way) => {
                self.requests.push(Request::Rewind(
                    id,
                    way,
                    self.walker.origin(rules.max_speed),
                ))?;
            }
            ToHost::WantTiles(tiles) => self.stream.tiles.want(&tiles, atlas, now)?,
            ToHost::DropTiles(tiles) => self.stream.tiles.withdraw(&tiles),
            ToHost::Interact(it) if it.weight().is_none() => return Err(MALFORMED),
            ToHost::Interact(it) => self.requests.push(Request::Interact(it))?,
            ToHost::Colors(colors) if colors.len() > BlockTable::MAX_COLORS => {
                return Err(MALFORMED);
            }
            ToHost::Colors(colors) => self.requests.push(Request::Colors(colors))?,
            ToHost::Sync(id) => self.requests.push(Request::Sync(id))?,
            ToHost::Audit(chunk) => self.requests.push(Request::Audit(chunk))?,
            ToHost::Packet(packet) => self.requests.push(Request::Packet(packet))?,
        }
        Ok(())
    }

    /// Deals with its requests that are due, up to one that it cannot deal with alone. The error
    /// says how one breaks the protocol.
    pub fn next_errand(
        &mut self,
        rules: &GuestRules,
        map: &Map,
    ) -> Result<Option<Errand>, &'static str> {
        let rights = self.player.rights;
        loop {
            if self.unloaded_cell(map).is_some() {
                return Ok(None);
            }
            if let Some((id, wish)) = self.unjudged.take() {
                if self.may(&wish, map) {
                    return Ok(Some(Errand::Decide(id, wish)));
                }
                self.stream.send(&ToGuest::Refused(id));
            }
            let Some(request) = self.requests.pop(rules) else { return Ok(None) };
            match request {
                Request::Edit(id, edit, origin, seen) => {
                    match self.unload(edit, origin, rules, map)? {
                        Some(edit) => self.unjudged = Some((id, Wish::Edit(edit, seen))),
                        None => self.stream.send(&ToGuest::Refused(id)),
                    }
                }
                Request::Part(bytes) => self.dock.take_part(&bytes).map_err(|_| MALFORMED)?,
                Request::Rewind(id, way, origin) => match self.history.next_cells(way) {
                    Some(cells)
                        if rights == Rights::Builder && rules.reaches(cells, rights, origin) =>
                    {
                        return Ok(Some(Errand::Decide(id, Wish::Rewind(way, cells))));
                    }
                    _ => self.stream.send(&ToGuest::Refused(id)),
                },
                Request::Interact(it) => return Ok(Some(Errand::Interact(it))),
                Request::Colors(_) if rights == Rights::Visitor => {}
                Request::Colors(colors) => return Ok(Some(Errand::Colors(colors))),
                Request::Sync(id) => self.stream.ask_to_sync(id),
                Request::Audit(chunk) => self.stream.answer_audit(chunk, map),
                Request::Packet(packet) => return Ok(Some(Errand::PassOn(packet))),
            }
        }
    }

    /// The cell that has to be loaded before its next edit can be judged.
    fn unloaded_cell(&self, map: &Map) -> Option<Cell> {
        match self.unjudged {
            Some((_, Wish::Edit(Edit::Block { cell, .. }, _)))
                if self.player.rights == Rights::Player =>
            {
                map.get(cell).is_none().then_some(cell)
            }
            _ => None,
        }
    }

    /// The edit, if it is within the rules.
    fn unload(
        &mut self,
        edit: WireEdit,
        origin: Option<Position>,
        rules: &GuestRules,
        map: &Map,
    ) -> Result<Option<Edit>, &'static str> {
        let edit = self.dock.take_edit(edit).map_err(|_| MALFORMED)?;
        self.requests.charge_for_cargo(self.dock.take_unpacked_bytes(), rules);
        if !rules.allow(edit.cells(), self.player.rights, origin)
            || edit.check(map.bounds(), map.table()).is_err()
        {
            return Ok(None);
        }
        if edit.patch().is_some_and(|volume| volume.has_data()) {
            return Err(WROTE_DATA);
        }
        self.requests.charge_for_edit(&edit, rules);
        Ok(Some(edit))
    }

    /// `moved` as this guest's, whoever it claims to be of.
    pub fn own(&self, moved: Move) -> Result<Move, &'static str> {
        let own = moved.pose.is_valid().then_some(Move { peer: self.player.peer, ..moved });
        own.ok_or("it sent an impossible position")
    }

    /// Why it has to go, if it has.
    pub fn lapse(&mut self, now: Duration) -> Option<&'static str> {
        // How long to wait for a password, say, is up to the game.
        if self.parting.is_some() || self.admission == Admission::Authenticating {
            self.stream.restart_clock(now);
            return None;
        }
        if !self.has_joined() && now > self.connected_at + JOIN_TIMEOUT {
            return Some("Joining took more than a minute.");
        }
        self.stream.has_stalled(now).then_some("Your game stalled for a minute.")
    }

    /// Has `loader` load what it now wants, and the ground that its moves and edits are judged by.
    pub fn claim(
        &mut self,
        map: &Map,
        loader: &mut Loader,
        simulation: &mut Simulation,
        rules: &GuestRules,
    ) {
        let peer = self.player.peer;
        if let Some(areas) = self.requests.take_want() {
            simulation.terrain_mut().claim(peer, &areas);
            self.stream.watcher.watch(&areas);
            self.stream.want(&loader.claim(Claimant::Peer(peer), &areas));
        }
        let checked = self.walker.position().filter(|_| rules.max_speed > 0.0);
        let chunk = checked.map(|position| ChunkPos::of(position.cell));
        if std::mem::replace(&mut self.escorted_at, chunk) != chunk {
            let area = chunk.map(|chunk| Area::around(chunk.origin(), ESCORT_CELLS));
            loader.claim(Claimant::Escort(peer), area.as_slice());
        }
        let cell = self.unloaded_cell(map).or(self.judged_at.filter(|_| !self.is_idle()));
        if std::mem::replace(&mut self.judged_at, cell) != cell {
            let area = cell.map(|cell| Area::covering(CellBox::of(cell)));
            loader.claim(Claimant::Judge(peer), area.as_slice());
        }
    }
}
