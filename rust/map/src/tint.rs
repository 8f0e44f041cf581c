//! The colours that biomes give to blocks.

/// Which of a biome's colours a block takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tint {
    /// The colour of grass.
    Grass = 1,
    /// The colour of leaves.
    Foliage = 2,
    /// The colour of water.
    Water = 3,
}
