//! What a game hands over to be saved.

use std::sync::Arc;

use loam_map::{
    BlockData, BlockTable, Chunk, ChunkPos, ColumnPos, Edit, RecordChanges, Tile, TilePos,
};

use crate::SavedPlayer;
use crate::key::WorldId;

/// All that changed in a game between two moments. It is written in one transaction.
#[derive(Default)]
pub struct Commit {
    /// The game's block types.
    pub table: Arc<BlockTable>,
    /// The game's values that changed. An empty value removes its name.
    pub world_data: Vec<(String, BlockData)>,
    /// The players that changed.
    pub players: Vec<SavedPlayer>,
    /// The worlds that changed.
    pub worlds: Vec<WorldChanges>,
}

/// One world's part of a [`Commit`]. [`WorldStore::changes`](crate::WorldStore::changes) makes one.
pub struct WorldChanges {
    pub(crate) world: WorldId,
    /// Each replaces the stored chunk and the edits that waited for it. A later one wins.
    pub chunks: Vec<(ChunkPos, Chunk, Origin)>,
    /// Edits for chunks that are not loaded. They go after `chunks`, and after any that wait already.
    pub edits: Vec<(ChunkPos, Edit)>,
    /// Tiles that show the world as of this commit. Any other tile over a change is removed.
    pub tiles: Vec<(TilePos, Tile)>,
    /// Columns that look different although no stored chunk does. The tiles over them are removed too.
    pub outdated: Vec<ColumnPos>,
    /// The world's own named records that changed. An empty value removes its name.
    pub records: Vec<(String, BlockData)>,
    /// What changed among the world's objects, scheduled messages and awake chunks.
    pub regions: Option<RecordChanges>,
}

/// How a chunk came to be as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The chunk is as the generator made it.
    Generated,
    /// The chunk is from another program, and has not been played in.
    Imported,
    /// The chunk was edited.
    Edited,
    /// The chunk was edited after its stored bytes proved damaged. Those are set aside, not overwritten.
    EditedOverDamage,
}

impl WorldChanges {
    pub(crate) fn new(world: WorldId) -> Self {
        let (chunks, edits, tiles, outdated, records) = Default::default();
        Self { world, chunks, edits, tiles, outdated, records, regions: None }
    }
}
