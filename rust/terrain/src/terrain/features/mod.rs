//! The things that a landscape is painted with, one to a file.

mod bedrock;
mod caves;
mod grottoes;
mod ground;
mod ores;
mod plants;
mod structures;
mod tree_shape;
mod trees;

pub use bedrock::Bedrock;
pub use caves::Caves;
pub use grottoes::Grottoes;
pub use ground::Ground;
pub use ores::Ores;
pub use plants::Plants;
pub use structures::Structures;
pub use tree_shape::{TREE_REACH, grow_tree};
pub use trees::Trees;
