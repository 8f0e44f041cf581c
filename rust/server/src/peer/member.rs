//! One peer as its host sees it. The host's own player is a peer with no connection.

use std::collections::BTreeMap;
use std::time::Duration;

use loam_map::{Area, BlockId, BlockTable, Cell, CellBox, ChunkPos, Edit, Map, Position};
use loam_protocol::{
    GridId, GridRequest, GridUpdate, HOST, Move, Packet, PeerId, Player, PlayerKey, Pose,
    RequestId, Rights, ToGuest, ToHost, WireEdit,
};

use super::GuestRules;
use super::connection::Connection;
use super::move_validator::MoveValidator;
use super::request_queue::{Change, Due, EditRequest, Queued, RequestQueue};
use super::rules::permits;
use super::subscription::Subscription;
use crate::grid::Grid;
use crate::land::Claimant;

const JOIN_TIMEOUT: Duration = Duration::from_secs(60);
/// How far round a player the host loads the ground that its moves are checked against.
const MOVE_CHECK_CELLS: u32 = 16;

const WROTE_DATA: &str = "it tried to write block data";
pub(super) const MALFORMED: &str = "it sent a malformed message";

/// How a guest broke the protocol.
pub(super) type Breach = &'static str;

/// How far a peer is on its way in, or out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// The guest was told that the game decides who comes in, and is yet to give its name.
    Challenged,
    /// The game is deciding. The guest knows nothing of the world.
    Authenticating,
    /// The guest was sent the block table, and is yet to give its name.
    Welcomed,
    /// The guest is admitted as soon as no other peer has its key.
    Accepted,
    Joined,
    /// The guest is gone. Its object stays until the game has been told.
    Left,
}

pub(crate) struct Peer {
    /// A guest's name is empty until it has given that.
    pub player: Player,
    /// The key in hexadecimal, as games and saves have it.
    pub key: String,
    pub standing: Standing,
    /// Where the player is in its grid, if the peer has a player.
    pub pose: Option<Pose>,
    /// Where the player was as it vanished, or was last put.
    pub last_position: Option<Position>,
    /// Where the player last left the main grid, to come back to if another closes under it.
    pub home: Option<Position>,
    pub(super) has_own_rights: bool,
    pub(super) connection: Option<Connection>,
    pub(super) requests: RequestQueue,
    pub(super) moves: MoveValidator,
    subscriptions: BTreeMap<GridId, Subscription>,
    /// An edit that is in reach, and cannot be judged until its cell is loaded.
    unjudged: Option<EditRequest>,
    /// The ground that is loaded to check moves, and the cell that is loaded to check an edit.
    checked: [Option<(GridId, Area)>; 2],
}

impl Peer {
    pub(super) fn new(peer: PeerId, rights: Rights, connection: Option<Connection>) -> Self {
        let (name, grid) = (String::new(), Some(GridId::MAIN));
        let mut this = Self {
            player: Player { peer, name, key: PlayerKey::default(), rights, grid },
            key: String::new(),
            standing: if connection.is_some() { Standing::Challenged } else { Standing::Joined },
            pose: None,
            last_position: None,
            home: None,
            has_own_rights: connection.is_none(),
            connection,
            requests: RequestQueue::default(),
            moves: MoveValidator::default(),
            subscriptions: BTreeMap::new(),
            unjudged: None,
            checked: [None; 2],
        };
        this.subscription(GridId::MAIN);
        this
    }

    pub fn set_key(&mut self, key: PlayerKey) {
        self.key = key.iter().map(|byte| format!("{byte:02x}")).collect();
        self.player.key = key;
    }

    /// Where the player is or last was in its grid, if that is known.
    pub fn position(&self) -> Option<Position> {
        self.pose.map(|pose| pose.position).or(self.last_position)
    }

    pub fn has_joined(&self) -> bool {
        self.standing == Standing::Joined
    }

    #[inline]
    pub fn subscription(&mut self, grid: GridId) -> &mut Subscription {
        let is_guest = self.player.peer != HOST;
        self.subscriptions.entry(grid).or_insert_with(|| Subscription::new(grid, is_guest))
    }

    /// The subscription to `grid` and the connection that it is served over, if this is a guest's.
    pub fn feed(&mut self, grid: GridId) -> Option<(&mut Subscription, &mut Connection)> {
        self.subscriptions.get_mut(&grid).zip(self.connection.as_mut())
    }

    pub fn send(&mut self, message: &ToGuest) {
        if let Some(connection) = &mut self.connection {
            connection.send(message);
        }
    }

    /// Whether the peer's rights cover `change`, with the blocks as they are now.
    pub fn may(&self, change: &Change, map: &Map) -> bool {
        match change {
            Change::Edit(edit, seen) => permits(self.player.rights, edit, *seen, map),
            Change::Rewind(..) => self.player.rights == Rights::Builder,
        }
    }

    /// Tells a guest that its request was applied to these cells, or with none was refused.
    pub fn answer(&mut self, grid: GridId, id: RequestId, applied: Option<CellBox>) {
        let Some(connection) = &mut self.connection else { return };
        match applied {
            Some(cells) => connection.send_among_edits(|edits| {
                edits.send_change(ToGuest::Grid(grid, GridUpdate::Accepted(id)), cells)
            }),
            None => connection.send(&ToGuest::Grid(grid, GridUpdate::Refused(id))),
        }
    }

    /// Lets go of all that the peer has loaded in a grid, which is closing or which it has left for good.
    pub fn release(&mut self, id: GridId, grid: &mut Grid) {
        let peer = self.player.peer;
        match self.feed(id) {
            Some((subscription, connection)) => subscription.want(peer, &[], grid, connection),
            None => drop(grid.want(peer, &[])),
        }
        self.subscriptions.entry(id).and_modify(|it| it.tiles.withdraw_all());
        grid.claim(Claimant::MoveCheck(peer), &[]);
        grid.claim(Claimant::EditCheck(peer), &[]);
    }

    /// Whether all that the peer has asked for is dealt with.
    pub(super) fn is_idle(&self) -> bool {
        self.requests.is_empty() && self.unjudged.is_none()
    }

    /// Takes a message of a guest's, other than its joining.
    pub(super) fn receive(
        &mut self,
        message: ToHost,
        rules: &GuestRules,
        grids: &[Grid],
        now: Duration,
    ) -> Result<(), Breach> {
        let Some(connection) = &mut self.connection else { return Ok(()) };
        match message {
            ToHost::Credit(bytes) => connection.credit(bytes as usize, now),
            ToHost::Join(_) => return Err("it joined twice, or with too long a name"),
            ToHost::Packet(packet) if self.standing == Standing::Authenticating => {
                self.requests.push(Queued::Packet(Packet { peer: HOST, ..packet }))?;
            }
            // It may have been sent while the game was still deciding.
            ToHost::Packet(_) if self.standing == Standing::Accepted => {}
            _ if self.standing != Standing::Joined => {
                return Err("it asked for something before joining");
            }
            ToHost::Grid(id, request) => {
                let grid = grids.get(id.index()).ok_or("it named a world that does not exist")?;
                self.receive_for_grid(request, id, grid, rules, now)?;
            }
            ToHost::Stand(moved) => self.moves.report_stand(self.own(moved)?, now),
            ToHost::Vanish(time_ms) => self.moves.report_vanished(time_ms),
            ToHost::Part(bytes) => self.requests.push(Queued::Part(bytes))?,
            ToHost::Colors(colors) if colors.len() > BlockTable::MAX_COLORS => {
                return Err(MALFORMED);
            }
            ToHost::Colors(colors) => self.requests.push(Queued::Colors(colors))?,
            ToHost::Packet(packet) => self.requests.push(Queued::Packet(packet))?,
        }
        Ok(())
    }

    /// Deals with the requests whose turn has come, up to one that involves more than this peer.
    pub(super) fn next_due(
        &mut self,
        rules: &GuestRules,
        grids: &[Grid],
    ) -> Result<Option<Due>, Breach> {
        loop {
            if self.unloaded_cell(grids).is_some() {
                return Ok(None);
            }
            if let Some(request) = self.unjudged.take() {
                let grid = &grids[request.grid.index()];
                if grid.info.is_open && self.may(&request.change, &grid.map) {
                    return Ok(Some(Due::Edit(request)));
                }
                self.answer(request.grid, request.id, None);
            }
            match self.requests.pop(rules) {
                None => return Ok(None),
                Some(Queued::Packet(packet)) => return Ok(Some(Due::Packet(packet))),
                Some(Queued::Colors(colors)) => return Ok(Some(Due::Colors(colors))),
                Some(Queued::Grid(id, GridRequest::Interact(interaction), _)) => {
                    return Ok(Some(Due::Interact(id, interaction)));
                }
                Some(Queued::Grid(id, request, origin)) => {
                    self.serve(request, id, origin, &grids[id.index()].map, rules)?;
                }
                Some(Queued::Part(bytes)) => {
                    let connection = self.connection.as_mut().ok_or(MALFORMED)?;
                    connection.edit_receiver.take_part(&bytes).map_err(|_| MALFORMED)?;
                }
            }
        }
    }

    /// `moved` as this guest's and in its grid, whatever it claims.
    pub(super) fn own(&self, moved: Move) -> Result<Move, Breach> {
        let (peer, grid) = (self.player.peer, self.player.grid.unwrap_or_default());
        let own = moved.pose.is_valid().then_some(Move { peer, grid, ..moved });
        own.ok_or("it sent an impossible position")
    }

    /// Why a guest has to go, if it has.
    pub(super) fn lapse(&mut self, now: Duration) -> Option<&'static str> {
        let connection = self.connection.as_mut()?;
        // How long to wait for a password, say, is up to the game.
        let is_excused = connection.parting.is_some()
            || matches!(self.standing, Standing::Authenticating | Standing::Accepted);
        let is_late = now > connection.connected_at + JOIN_TIMEOUT;
        if is_late && !is_excused && self.standing != Standing::Joined {
            return Some("Joining took more than a minute.");
        }
        connection.has_stalled(now, is_excused).then_some("Your game stalled for a minute.")
    }

    /// Has the grids load what a guest now wants, and the ground that its moves and edits are judged by.
    pub(super) fn claim(&mut self, grids: &mut [Grid], rules: &GuestRules) {
        let (peer, Some(connection)) = (self.player.peer, &mut self.connection) else { return };
        for (id, subscription) in &mut self.subscriptions {
            if let Some(areas) = subscription.new_areas.take_if(|it| self.requests.admit_areas(it))
            {
                subscription.want(peer, &areas, &mut grids[id.index()], connection);
            }
        }
        let walked = self
            .pose
            .filter(|_| rules.max_speed > 0.0)
            .map(|pose| Area::around(ChunkPos::of(pose.position.cell).origin(), MOVE_CHECK_CELLS));
        let edited =
            self.unloaded_cell(grids).map(|(id, at)| (id, Area::covering(CellBox::of(at))));
        let checked =
            [self.player.grid.zip(walked), edited.or(self.checked[1].filter(|_| !self.is_idle()))];
        let changes = std::mem::replace(&mut self.checked, checked).into_iter().zip(checked);
        let claimants = [Claimant::MoveCheck(peer), Claimant::EditCheck(peer)];
        for ((old, new), claimant) in changes.zip(claimants).filter(|((old, new), _)| old != new) {
            if let Some((id, _)) = old {
                grids[id.index()].claim(claimant, &[]);
            }
            if let Some((id, area)) = new {
                grids[id.index()].claim(claimant, &[area]);
            }
        }
    }

    /// Sends a guest what is ready in each grid, beginning with the one that it is in.
    pub(super) fn stream(&mut self, grids: &mut [Grid], now: Duration) {
        let Some(connection) = &mut self.connection else { return };
        for is_inside in [true, false] {
            for (&id, subscription) in &mut self.subscriptions {
                if (self.player.grid == Some(id)) == is_inside {
                    let grid = &mut grids[id.index()];
                    subscription.stream(self.player.peer, is_inside, grid, connection, now);
                }
            }
        }
    }

    /// Whether a guest is in `grid`, or holds any of it.
    pub(super) fn watches(&self, grid: GridId) -> bool {
        self.player.grid == Some(grid)
            || self.subscriptions.get(&grid).is_some_and(Subscription::holds_any)
    }

    fn receive_for_grid(
        &mut self,
        request: GridRequest,
        id: GridId,
        grid: &Grid,
        rules: &GuestRules,
        now: Duration,
    ) -> Result<(), Breach> {
        let limits = self.connection.as_ref().map(|it| it.limits).unwrap_or_default();
        let subscription = self.subscription(id);
        match request {
            GridRequest::Want(areas) if limits.allow(&areas) => {
                subscription.tiles.confine(&areas, limits.far_distance);
                subscription.new_areas = Some(areas);
            }
            GridRequest::Want(_) => return Err("it asked for too much terrain"),
            GridRequest::WantTiles(tiles) => subscription.tiles.want(&tiles, &grid.far, now)?,
            GridRequest::DropTiles(tiles) => subscription.tiles.withdraw(&tiles),
            GridRequest::Edit(_, WireEdit::Plain(Edit::Data { .. })) => return Err(WROTE_DATA),
            GridRequest::Edit(_, WireEdit::Plain(Edit::Stroke(_)) | WireEdit::Patch(_)) => {
                return Err(MALFORMED);
            }
            GridRequest::Interact(it) if it.weight().is_none() => return Err(MALFORMED),
            request => {
                // A player reaches nothing in a grid that it is not in.
                let is_inside = self.player.grid == Some(id);
                let origin = self.moves.origin(rules.max_speed).filter(|_| is_inside);
                self.requests.push(Queued::Grid(id, request, origin))?;
            }
        }
        Ok(())
    }

    /// Answers a request that was made from `origin`, or has it wait to be judged if it is an edit
    /// within the limits.
    fn serve(
        &mut self,
        request: GridRequest,
        grid: GridId,
        origin: Option<Position>,
        map: &Map,
        rules: &GuestRules,
    ) -> Result<(), Breach> {
        let (peer, rights) = (self.player.peer, self.player.rights);
        let (id, change) = match request {
            GridRequest::Edit(id, edit) => (id, self.unpack(edit, None, origin, map, rules)?),
            GridRequest::Build(id, cell, block, seen) => {
                let edit = WireEdit::Plain(Edit::Block { cell, block });
                (id, self.unpack(edit, Some(seen), origin, map, rules)?)
            }
            GridRequest::Rewind(id, way) => {
                let cells = self.subscription(grid).history.next_cells(way);
                let cells = cells.filter(|&cells| rules.reaches(cells, rights, origin));
                (id, cells.map(|cells| Change::Rewind(way, cells)))
            }
            other => {
                match (other, self.feed(grid)) {
                    (GridRequest::Sync(id), Some((feed, _))) => feed.ask_to_sync(id),
                    (GridRequest::Audit(at), Some((feed, to))) => feed.answer_audit(at, map, to),
                    _ => {}
                }
                return Ok(());
            }
        };
        match change {
            Some(change) => self.unjudged = Some(EditRequest { grid, peer, id, change }),
            None => self.answer(grid, id, None),
        }
        Ok(())
    }

    /// The edit that a guest has sent, if it is within the limits.
    fn unpack(
        &mut self,
        edit: WireEdit,
        seen: Option<BlockId>,
        origin: Option<Position>,
        map: &Map,
        rules: &GuestRules,
    ) -> Result<Option<Change>, Breach> {
        let receiver = &mut self.connection.as_mut().ok_or(MALFORMED)?.edit_receiver;
        let edit = receiver.take_edit(edit).map_err(|_| MALFORMED)?;
        self.requests.charge_for_unpacking(receiver.take_unpacked_bytes(), rules);
        if !rules.allow(edit.cells(), self.player.rights, origin)
            || edit.check(map.bounds(), map.table()).is_err()
        {
            return Ok(None);
        }
        if edit.patch().is_some_and(|volume| volume.has_data()) {
            return Err(WROTE_DATA);
        }
        self.requests.charge_for_edit(&edit, rules);
        Ok(Some(Change::Edit(edit, seen)))
    }

    /// The cell that has to be loaded before the next edit can be judged.
    fn unloaded_cell(&self, grids: &[Grid]) -> Option<(GridId, Cell)> {
        let request = self.unjudged.as_ref().filter(|_| self.player.rights == Rights::Player)?;
        let Change::Edit(Edit::Block { cell, .. }, _) = request.change else { return None };
        let grid = &grids[request.grid.index()];
        (grid.info.is_open && grid.map.get(cell).is_none()).then_some((request.grid, cell))
    }
}
