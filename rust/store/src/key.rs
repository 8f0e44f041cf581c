//! The numbers that a save's rows are found by.

use loam_map::{ChunkPos, ColumnPos};

const LAYER_BITS: u32 = 12;
const AXIS_BITS: u32 = 20;
const WORLD_SHIFT: u32 = LAYER_BITS + 2 * AXIS_BITS;

/// The most worlds that one save holds.
pub const MAX_WORLDS: usize = 1 << (63 - WORLD_SHIFT);

/// A world's place in [`Definition::worlds`](crate::Definition::worlds).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct WorldId(pub u16);

/// A world and a chunk's position as one number. A column's keys are consecutive, from the bottom up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key(pub i64);

impl WorldId {
    pub const MAIN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The lowest and the highest key in this world.
    pub fn keys(self) -> [i64; 2] {
        let first = i64::from(self.0) << WORLD_SHIFT;
        [first, first + ((1 << WORLD_SHIFT) - 1)]
    }
}

impl Key {
    pub fn of(world: WorldId, chunk: ChunkPos) -> Self {
        let column = field(chunk.0.x, AXIS_BITS) << AXIS_BITS | field(chunk.0.z, AXIS_BITS);
        Self(world.keys()[0] | column << LAYER_BITS | field(chunk.0.y, LAYER_BITS))
    }

    /// The number of its column in the tables `columns` and `stored_layers`.
    pub fn column_id(self) -> i64 {
        self.0 >> LAYER_BITS
    }

    pub fn layer(self) -> i32 {
        coordinate(self.0, LAYER_BITS)
    }

    /// The key of a layer in the column with this `id`.
    pub fn in_column(id: i64, layer: i32) -> Self {
        Self(id << LAYER_BITS | field(layer, LAYER_BITS))
    }

    /// The position of the column with this `id`.
    pub fn column_of(id: i64) -> ColumnPos {
        ColumnPos { x: coordinate(id >> AXIS_BITS, AXIS_BITS), z: coordinate(id, AXIS_BITS) }
    }
}

fn field(coordinate: i32, bits: u32) -> i64 {
    i64::from(coordinate) + (1 << (bits - 1))
}

fn coordinate(field: i64, bits: u32) -> i32 {
    (field & ((1 << bits) - 1)) as i32 - (1 << (bits - 1))
}
