//! What a generator is.

use loam_map::{Chunk, ColumnPos, Layers, Tile, TilePos, WorldBounds};

/// Makes the chunks of a world that nobody has edited.
pub trait Generator: Send + Sync {
    /// The chunks of `layers` in one column, the highest first.
    ///
    /// A pure function of seed and position: any split of a column into runs of layers, in any
    /// order, on any thread, gives the same blocks. Cells outside the world's height range may
    /// hold anything.
    fn generate(&self, column: ColumnPos, layers: Layers) -> Vec<Chunk>;

    /// What the generator makes at `position`, as seen from afar. It is as pure, and costs about as
    /// much as a few columns whatever the depth.
    fn sample(&self, position: TilePos, bounds: WorldBounds) -> Tile;
}
