//! Squares of the world, and the records that a save keeps for each.
//!
//! The simulation writes and reads the records, and the save holds them without looking inside.
//! Neither knows the other, so the words that they share are here.

use crate::{CHUNK_SIZE, Cell, CellBox, ColumnPos};

/// A square of 4 x 4 columns, counted in such squares.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Region {
    /// The lowest X of the region's cells, divided by [`Self::SIDE`].
    pub x: i32,
    /// The lowest Z of the region's cells, divided by [`Self::SIDE`].
    pub z: i32,
}

/// What a [`Record`] is of. The numbers are saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RecordKind {
    /// An object.
    Object = 0,
    /// A message that a block is to get later.
    ScheduledMessage = 1,
    /// A chunk in which the simulation had more to do.
    AwakeChunk = 2,
}

/// One thing that is saved with its region.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// Tells the record from the others of its kind in its region.
    pub key: u64,
    /// Cells whose edits concern the record. They may be in other regions.
    pub cells: Option<CellBox>,
    /// The thing itself.
    pub bytes: Vec<u8>,
}

/// What is known of one region's records of one kind without reading them.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionSummary {
    /// What the records are of.
    pub kind: RecordKind,
    /// Where the records are.
    pub region: Region,
    /// The key of each record.
    pub keys: Vec<u64>,
    /// The cells of each record that has any.
    pub cells: Vec<CellBox>,
}

/// A change to the records of a region.
#[derive(Clone, Debug, PartialEq)]
pub enum RecordChange {
    /// Adds a record, or replaces the one with its key.
    Put(RecordKind, Region, Record),
    /// Removes the record with this key.
    Remove(RecordKind, Region, u64),
}

/// Gives some changes, in order. Encoding them is slow, so the save's thread calls this.
pub type RecordChanges = Box<dyn FnOnce() -> Vec<RecordChange> + Send>;

/// Takes the records of a region, or `None` if they cannot be read just now.
pub type RecordReceiver = Box<dyn FnOnce(Option<Vec<Record>>) + Send>;

/// Where one world's saved records are read from, on any thread.
pub trait RecordSource: Send + Sync {
    /// Reads a region as of all changes that were handed to the save before this call, whether or not
    /// they have reached the disk. `receiver` may be called on another thread, and is dropped if the
    /// save is closed. Records that are damaged are left out.
    fn read(&self, kind: RecordKind, region: Region, receiver: RecordReceiver);
}

impl Region {
    /// The length of a region's side, in cells.
    pub const SIDE: i32 = 64;
    /// An object may be far beyond the world's edge. It then counts as in the last region this side
    /// of it, since a save has 20 bits for each axis.
    const LIMIT: i32 = 1 << 19;

    /// The region that `cell` is in.
    #[inline]
    pub fn of(cell: Cell) -> Self {
        let axis = |at: i32| at.div_euclid(Self::SIDE).clamp(-Self::LIMIT, Self::LIMIT - 1);
        Self { x: axis(cell.x), z: axis(cell.z) }
    }

    /// The region that `column` is in.
    #[inline]
    pub fn of_column(column: ColumnPos) -> Self {
        Self::of(column.chunk(0).origin())
    }

    /// The regions that have any of `cells`.
    pub fn over(cells: CellBox) -> impl Iterator<Item = Self> {
        let [low, high] = [cells.min(), cells.max()].map(Self::of);
        (low.x..=high.x).flat_map(move |x| (low.z..=high.z).map(move |z| Self { x, z }))
    }

    /// How many regions have any of `cells`.
    pub fn count_over(cells: CellBox) -> u64 {
        let [low, high] = [cells.min(), cells.max()].map(Self::of);
        (high.x - low.x + 1) as u64 * (high.z - low.z + 1) as u64
    }

    /// Whether the region has any of `cells`.
    pub fn overlaps(self, cells: CellBox) -> bool {
        let [low, high] = [cells.min(), cells.max()].map(Self::of);
        (low.x..=high.x).contains(&self.x) && (low.z..=high.z).contains(&self.z)
    }

    /// The region's columns.
    pub fn columns(self) -> impl Iterator<Item = ColumnPos> {
        let side = Self::SIDE / CHUNK_SIZE;
        (0..side * side).map(move |index| ColumnPos {
            x: self.x * side + index % side,
            z: self.z * side + index / side,
        })
    }
}

impl RecordKind {
    /// Every kind, in the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Object, Self::ScheduledMessage, Self::AwakeChunk];

    /// What records of this kind are called in a message to the user.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Object => "objects",
            Self::ScheduledMessage => "scheduled messages",
            Self::AwakeChunk => "awake chunks",
        }
    }
}

impl std::fmt::Display for Region {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (side, x, z) = (Self::SIDE, self.x * Self::SIDE, self.z * Self::SIDE);
        write!(out, "the {side} x {side} cells from x = {x}, z = {z}")
    }
}
