//! What any land can have in it and on it: ores, plants and trees, by biome.

mod climates;
mod ores;
mod plants;
mod tree_shape;
mod trees;

pub use climates::Climates;
pub use ores::Ores;
pub use plants::Plants;
pub use tree_shape::{TREE_REACH, grow_tree};
pub use trees::{PlacedTree, Soil, TreeSite, Trees};

/// No tree or structure comes within this many cells of X = Z = 0, where players begin.
pub const CLEARING_RADIUS: i32 = 12;
