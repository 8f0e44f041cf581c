//! The cubes of eight chunks that are meshed and drawn together.

use glam::IVec3;
use loam_map::{Cell, CellBox, ChunkPos};

/// Cells along each side of a section.
pub const SECTION_SIZE: i32 = 32;

/// The position of a section, counted in sections.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SectionPos(pub IVec3);

/// Some of a section's chunks. Bit `n` stands for the `n`th of [`SectionPos::chunks`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChunkSet(u8);

impl SectionPos {
    /// The section that holds `chunk`.
    pub fn of(chunk: ChunkPos) -> Self {
        Self(chunk.0 >> 1)
    }

    /// The sections that `cells` touches.
    pub fn touching(cells: CellBox) -> impl Iterator<Item = Self> {
        CellBox::new(cells.min() >> 5, cells.max() >> 5).cells().map(Self)
    }

    /// The section's lowest cell.
    pub fn origin(self) -> Cell {
        self.0 * SECTION_SIZE
    }

    /// All the section's cells.
    pub fn cells(self) -> CellBox {
        CellBox::new(self.origin(), self.origin() + (SECTION_SIZE - 1))
    }

    /// The section's chunks, X fastest, then Z, then Y.
    pub fn chunks(self) -> [ChunkPos; 8] {
        let step = |index: i32| IVec3::new(index & 1, index >> 2, index >> 1 & 1);
        std::array::from_fn(|index| ChunkPos(self.0 * 2 + step(index as i32)))
    }
}

impl ChunkSet {
    /// All eight chunks.
    pub const ALL: Self = Self(u8::MAX);
    /// No chunk.
    pub const NONE: Self = Self(0);

    /// Just `chunk`, within its own section.
    pub fn of(chunk: ChunkPos) -> Self {
        Self(1 << Self::index_of(chunk))
    }

    /// The place of `chunk` among its section's.
    pub fn index_of(chunk: ChunkPos) -> usize {
        let step = chunk.0 & 1;
        (step.y << 2 | step.z << 1 | step.x) as usize
    }

    /// The chunks in either set.
    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The chunks in both sets.
    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// Whether all of `other` is in the set.
    pub fn covers(self, other: Self) -> bool {
        self.intersection(other) == other
    }

    /// The set's chunks, taken as those of `section`.
    pub fn chunks(self, section: SectionPos) -> impl Iterator<Item = ChunkPos> {
        section.chunks().into_iter().filter(move |&chunk| self.covers(Self::of(chunk)))
    }
}

impl FromIterator<ChunkPos> for ChunkSet {
    fn from_iter<I: IntoIterator<Item = ChunkPos>>(chunks: I) -> Self {
        chunks.into_iter().map(Self::of).fold(Self::NONE, Self::union)
    }
}
