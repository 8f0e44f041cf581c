//! What one guest has asked for, in order, and how fast that is let through.

use std::collections::VecDeque;
use std::time::Duration;

use loam_map::{Area, ChunkPos, Edit};
use loam_protocol::{MAX_PENDING_REQUESTS, Packet, RequestId};

use crate::GuestRules;
use crate::allowance::Allowance;

/// Twice the limit leaves a guest that keeps to it room for its syncs.
const MAX_QUEUED: usize = 2 * MAX_PENDING_REQUESTS;
const MAX_QUEUED_PACKET_BYTES: usize = 8 << 20;
/// A large edit counts against the rate as one for this many chunks.
const CHUNKS_PER_EDIT: f64 = 8.0;
/// What a packet costs beyond its bytes, so that empty ones are not free.
const PACKET_OVERHEAD_BYTES: usize = 32;
/// Changing what a guest wants takes a look at each column. This is ten times a fast flight's.
const WANTED_COLUMNS_PER_SECOND: f64 = 200_000.0;

/// What must wait its turn behind a guest's earlier edits.
pub(crate) enum Request {
    Edit(RequestId, Edit),
    /// An edit that broke a rule as it arrived.
    Refusal(RequestId),
    Sync(RequestId),
    Audit(ChunkPos),
    Packet(Packet),
}

#[derive(Default)]
pub(crate) struct Requests {
    queue: VecDeque<Request>,
    queued_packet_bytes: usize,
    /// Only the newest counts.
    want: Option<Vec<Area>>,
    edits: Allowance,
    packet_bytes: Allowance,
    columns: Allowance,
}

impl Requests {
    /// The error says how that breaks the protocol.
    pub fn push(&mut self, request: Request) -> Result<(), &'static str> {
        self.queued_packet_bytes += request.packet_bytes();
        self.queue.push_back(request);
        let fits =
            self.queue.len() <= MAX_QUEUED && self.queued_packet_bytes <= MAX_QUEUED_PACKET_BYTES;
        fits.then_some(()).ok_or("it sent far more than the host allows")
    }

    /// The oldest, unless it has to wait.
    pub fn pop(&mut self, rules: &GuestRules) -> Option<Request> {
        let mut spend_edits = |count: f64| self.edits.spend(count, rules.max_edit_rate);
        let is_due = match self.queue.front()? {
            Request::Edit(_, edit) => {
                spend_edits((edit.cells().chunk_count() as f64 / CHUNKS_PER_EDIT).max(1.0))
            }
            Request::Refusal(_) => spend_edits(1.0),
            Request::Audit(_) => spend_edits(CHUNKS_PER_EDIT),
            Request::Packet(packet) => spend_packet(&mut self.packet_bytes, packet, rules),
            Request::Sync(_) => true,
        };
        let request = self.queue.pop_front_if(|_| is_due)?;
        self.queued_packet_bytes -= request.packet_bytes();
        Some(request)
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    /// Whether an unreliable packet, which cannot wait, is within the rate.
    pub fn admit_packet(&mut self, packet: &Packet, rules: &GuestRules) -> bool {
        spend_packet(&mut self.packet_bytes, packet, rules)
    }

    pub fn want(&mut self, areas: Vec<Area>) {
        self.want = Some(areas);
    }

    /// What the guest now wants, if that has changed and need not wait.
    pub fn take_want(&mut self) -> Option<Vec<Area>> {
        self.want.take_if(|areas| {
            let columns: u64 = areas.iter().map(|area| area.column_bound()).sum();
            self.columns.spend(columns as f64, WANTED_COLUMNS_PER_SECOND)
        })
    }

    pub fn has_want(&self) -> bool {
        self.want.is_some()
    }

    pub fn refill(&mut self, elapsed: Duration) {
        for allowance in [&mut self.edits, &mut self.packet_bytes, &mut self.columns] {
            allowance.refill(elapsed);
        }
    }
}

impl Request {
    fn packet_bytes(&self) -> usize {
        if let Self::Packet(packet) = self { packet.bytes.len() } else { 0 }
    }
}

fn spend_packet(allowance: &mut Allowance, packet: &Packet, rules: &GuestRules) -> bool {
    allowance.spend((packet.bytes.len() + PACKET_OVERHEAD_BYTES) as f64, rules.max_packet_rate)
}
