//! The blocks of a world, and the geometry that is asked of them.
//!
//! This crate stores, edits and queries cells. It never generates, lights, draws or sends them,
//! and it starts no threads: a [`Map::snapshot`] is cheap, and that is what workers are handed.
//!
//! Read [`Chunk`] and [`Mask`] first, since every fast path in Loam builds on their bit planes,
//! and then [`Map`].

mod aabb;
mod area;
mod behavior;
mod block;
mod block_type;
mod body;
mod bounds;
mod brush;
mod changes;
mod chunk;
mod chunk_bytes;
mod column;
mod corner;
mod cursor;
mod definition;
mod edit;
mod face;
mod forms;
mod geometry;
mod holders;
mod linked;
mod map;
mod mask;
mod orientation;
mod patch;
mod patch_bytes;
mod placement;
mod position;
mod postponed;
mod privacy;
mod random;
mod ray;
mod region;
mod shape;
mod sheet;
mod smooth;
mod solids;
pub mod starter;
mod states;
mod surroundings;
mod table;
mod tile;
mod tint;
mod value;
pub mod vectors;
mod volume;
mod volume_copy;
mod volume_hints;

pub use aabb::Aabb;
pub use area::Area;
pub use behavior::{Behavior, Sapling, Support, TreeForm};
pub use block::{Block, BlockId, MAX_LEVEL};
pub use block_type::{BlockType, Transparency};
pub use body::{BlockEffects, Body, Contacts, Gait, Obstacles, Pace};
pub use bounds::{BoundsError, WorldBounds};
pub use brush::{Brush, BrushMode, BrushShape, Stroke};
pub use changes::{Changes, ChunkChange};
pub use chunk::{BlockData, Chunk, MalformedChunk};
pub use column::Column;
pub use corner::Corner;
pub use cursor::Cursor;
pub use definition::{ConditionalPart, Definition, State};
pub use edit::{Edit, EditError, MAX_COLUMN_DATA_BYTES, MAX_DATA_BYTES, MAX_EDIT_CELLS};
pub use face::Face;
pub use forms::Form;
pub use geometry::{CHUNK_SIZE, Cell, CellBox, ChunkPos, ColumnPos, Layers, LocalCell};
pub use holders::Holders;
pub use linked::{LinkedEdit, Repair};
pub use map::{Contents, Map, Replacement};
pub use mask::{Mask, ones};
pub use orientation::Orientation;
pub use patch::{Patch, PatchCause, Piece};
pub use placement::{Aim, Obstruction, Placement};
pub use position::Position;
pub use postponed::{CaughtUp, PostponedEdit};
pub use privacy::is_private;
pub use random::Random;
pub use ray::{Hit, Ray, RayTargets};
pub use region::{
    Record, RecordChange, RecordChanges, RecordKind, RecordReceiver, RecordSource, Region,
    RegionSummary,
};
pub use shape::{CellShape, Part, Shape, Sides};
pub use sheet::Sheet;
pub use solids::{Solids, Triangle, level_floor};
pub use states::{BlockError, BlockText, MAX_TEXT_BYTES, StateValue};
pub use surroundings::Surroundings;
pub use table::{AIR_NAME, BlockTable, MAX_NAME_BYTES, TableError};
pub use tile::{Matter, Pillar, PillarSet, Run, Tile, TilePos};
pub use tint::{Tint, TintColors, TintPage, TintSample};
pub use value::Value;
pub use volume::{Volume, VolumeBlock, VolumeError};
pub use volume_hints::VolumeHints;
