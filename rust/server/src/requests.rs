//! What one guest has asked for, in order, and how fast that is let through.

use std::collections::VecDeque;
use std::time::Duration;

use glam::USizeVec2;
use loam_map::{Area, BlockId, ChunkPos, Edit, Position};
use loam_protocol::{
    Interaction, MAX_CARGO_BYTES, MAX_PENDING_REQUESTS, Packet, RequestId, Rewind, WireEdit,
};

use crate::GuestRules;
use crate::allowance::Allowance;

/// Twice the limit leaves a guest that keeps to it room for its syncs.
const MAX_QUEUED: usize = 2 * MAX_PENDING_REQUESTS;
/// Of the game's own packets, and of volumes.
const MAX_QUEUED_BYTES: USizeVec2 = USizeVec2::new(8 << 20, 2 * MAX_CARGO_BYTES);
/// A large edit counts against the rate as one for this many chunks.
const CHUNKS_PER_EDIT: f64 = 8.0;
/// Smoothing a chunk is as much work as filling this many, and so is pasting one with few kinds of
/// block in it.
const SLOW_CHUNK: usize = 4;
/// Unpacking this much of a volume counts as one edit.
const CARGO_BYTES_PER_EDIT: f64 = 16_384.0;
/// A change to the block table is work for every peer.
const EDITS_PER_NEW_COLORS: f64 = 64.0;
/// What a packet costs beyond its bytes, so that empty ones are not free.
const PACKET_OVERHEAD_BYTES: usize = 32;
/// Changing what a guest wants takes a look at each column. This is ten times a fast flight's.
const WANTED_COLUMNS_PER_SECOND: f64 = 200_000.0;

/// What must wait its turn behind a guest's earlier edits.
pub(crate) enum Request {
    /// With where its player stood, if it has one, and for a building what it saw in the cell.
    Edit(RequestId, WireEdit, Option<Position>, Option<BlockId>),
    Part(Vec<u8>),
    Rewind(RequestId, Rewind, Option<Position>),
    Sync(RequestId),
    Audit(ChunkPos),
    Packet(Packet),
    Interact(Interaction),
    Colors(Vec<[u8; 3]>),
}

#[derive(Default)]
pub(crate) struct Requests {
    queue: VecDeque<Request>,
    queued_bytes: USizeVec2,
    /// Only the newest counts.
    want: Option<Vec<Area>>,
    edits: Allowance,
    packet_bytes: Allowance,
    columns: Allowance,
}

impl Requests {
    /// The error says how that breaks the protocol.
    pub fn push(&mut self, request: Request) -> Result<(), &'static str> {
        self.queued_bytes += request.bytes();
        self.queue.push_back(request);
        let fits =
            self.queue.len() <= MAX_QUEUED && self.queued_bytes.cmple(MAX_QUEUED_BYTES).all();
        fits.then_some(()).ok_or("it sent far more than the host allows")
    }

    /// The oldest, unless it has to wait.
    pub fn pop(&mut self, rules: &GuestRules) -> Option<Request> {
        let mut spend_edits = |count: f64| self.edits.spend(count, rules.max_edit_rate);
        let is_due = match self.queue.front()? {
            Request::Edit(..) | Request::Part(_) | Request::Rewind(..) => spend_edits(1.0),
            Request::Audit(_) | Request::Interact(_) => spend_edits(CHUNKS_PER_EDIT),
            Request::Packet(packet) => spend_packet(&mut self.packet_bytes, packet, rules),
            Request::Colors(_) => spend_edits(EDITS_PER_NEW_COLORS),
            Request::Sync(_) => true,
        };
        let request = self.queue.pop_front_if(|_| is_due)?;
        self.queued_bytes -= request.bytes();
        Some(request)
    }

    /// Counts the rest of the work that `edit` is, now that it is known.
    pub fn charge_for_edit(&mut self, edit: &Edit, rules: &GuestRules) {
        let mut chunks = edit.cells().chunk_count() as usize;
        if let Some(patch) = edit.patch() {
            let kinds: usize = patch.pieces().map(|piece| piece.blocks.palette().len()).sum();
            chunks = (chunks * SLOW_CHUNK).max(kinds / SLOW_CHUNK);
        } else if edit.smoothing().is_some() {
            chunks *= SLOW_CHUNK;
        }
        self.edits.owe((chunks as f64 / CHUNKS_PER_EDIT - 1.0).max(0.0), rules.max_edit_rate);
    }

    pub fn charge_for_cargo(&mut self, bytes: usize, rules: &GuestRules) {
        self.edits.owe(bytes as f64 / CARGO_BYTES_PER_EDIT, rules.max_edit_rate);
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn len(&self) -> usize {
        self.queue.len()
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
    fn bytes(&self) -> USizeVec2 {
        match self {
            Self::Packet(packet) => USizeVec2::X * packet.bytes.len(),
            Self::Interact(it) => USizeVec2::X * it.weight().unwrap_or(0),
            Self::Colors(colors) => USizeVec2::X * 3 * colors.len(),
            Self::Part(bytes) => USizeVec2::Y * bytes.len(),
            Self::Edit(_, edit, ..) => USizeVec2::Y * edit.cargo_bytes(),
            _ => USizeVec2::ZERO,
        }
    }
}

fn spend_packet(allowance: &mut Allowance, packet: &Packet, rules: &GuestRules) -> bool {
    allowance.spend((packet.bytes.len() + PACKET_OVERHEAD_BYTES) as f64, rules.max_packet_rate)
}
