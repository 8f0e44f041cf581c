//! What a generator is.

use loam_map::{Chunk, ColumnPos, Layers, Tile, TilePos, Tint, TintColors, WorldBounds};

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

    /// Whether [`Self::tints`] may be other than white.
    fn has_tints(&self) -> bool {
        false
    }

    /// The biomes' colours at an X and a Z, blended across their borders. It is as pure.
    fn tints(&self, _x: i32, _z: i32) -> TintColors {
        [Tint::WHITE; 3]
    }
}
