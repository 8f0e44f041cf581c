//! One guest, as its host sees it.

use std::time::Duration;

use loam_map::{Area, ChunkPos, Edit};
use loam_protocol::{Move, PeerId, Player, PlayerKey, TerrainLimits, ToHost};

use crate::GuestRules;
use crate::crowd::Sightings;
use crate::loader::{Claimant, Loader};
use crate::requests::{Request, Requests};
use crate::stream::Stream;
use crate::walker::Walker;

const JOIN_TIMEOUT: Duration = Duration::from_secs(60);
/// How far round a player the host loads the ground that its moves are checked against.
const ESCORT_CELLS: u32 = 16;

pub(crate) struct Guest {
    /// Its name is empty until it has joined.
    pub player: Player,
    pub has_joined: bool,
    /// Why its connection has ended. What it asked for before that still counts, within its rate.
    pub parting: Option<String>,
    pub stream: Stream,
    pub requests: Requests,
    pub walker: Walker,
    pub sightings: Sightings,
    limits: TerrainLimits,
    escorted_at: Option<ChunkPos>,
    connected_at: Duration,
}

impl Guest {
    pub fn new(peer: PeerId, key: PlayerKey, limits: TerrainLimits, now: Duration) -> Self {
        Self {
            player: Player { peer, name: String::new(), key },
            has_joined: false,
            parting: None,
            stream: Stream::new(now),
            requests: Requests::default(),
            walker: Walker::default(),
            sightings: Sightings::default(),
            limits,
            escorted_at: None,
            connected_at: now,
        }
    }

    /// The error says how the message breaks the protocol.
    pub fn receive(
        &mut self,
        message: ToHost,
        rules: &GuestRules,
        now: Duration,
    ) -> Result<(), &'static str> {
        match message {
            ToHost::Credit(bytes) => self.stream.credit(bytes as usize, now),
            ToHost::Join(_) => return Err("it joined twice, or with too long a name"),
            _ if !self.has_joined => return Err("it asked for something before joining"),
            ToHost::Want(areas) if self.limits.allow(&areas) => self.requests.want(areas),
            ToHost::Want(_) => return Err("it asked for too much terrain"),
            ToHost::Stand(moved) => self.walker.report_stand(self.own(moved)?, now),
            ToHost::Edit(_, Edit::Data { .. }) => return Err("it tried to write block data"),
            ToHost::Edit(id, edit) if rules.allow(&edit, self.walker.origin(rules.max_speed)) => {
                self.requests.push(Request::Edit(id, edit))?;
            }
            ToHost::Edit(id, _) => self.requests.push(Request::Refusal(id))?,
            ToHost::Sync(id) => self.requests.push(Request::Sync(id))?,
            ToHost::Audit(chunk) => self.requests.push(Request::Audit(chunk))?,
            ToHost::Packet(packet) => self.requests.push(Request::Packet(packet))?,
        }
        Ok(())
    }

    /// `moved` as this guest's, whoever it claims to be of.
    pub fn own(&self, moved: Move) -> Result<Move, &'static str> {
        let own = moved.pose.is_valid().then_some(Move { peer: self.player.peer, ..moved });
        own.ok_or("it sent an impossible position")
    }

    /// Why it has to go, if it has.
    pub fn lapse(&mut self, now: Duration) -> Option<&'static str> {
        if !self.has_joined && now > self.connected_at + JOIN_TIMEOUT {
            return Some("Joining took more than a minute.");
        }
        self.stream.has_stalled(now).then_some("Your game stalled for a minute.")
    }

    /// Has `loader` load what it now wants, and the ground round its player if that is checked.
    pub fn claim(&mut self, loader: &mut Loader, rules: &GuestRules) {
        let peer = self.player.peer;
        if let Some(areas) = self.requests.take_want() {
            self.stream.want(&loader.claim(Claimant::Peer(peer), &areas));
        }
        let checked = self.walker.position().filter(|_| rules.max_speed > 0.0);
        let chunk = checked.map(|position| ChunkPos::of(position.cell));
        if std::mem::replace(&mut self.escorted_at, chunk) != chunk {
            let area = chunk.map(|chunk| Area::around(chunk.origin(), ESCORT_CELLS));
            loader.claim(Claimant::Escort(peer), area.as_slice());
        }
    }
}
