//! What only the landscape is painted with, one to a file.

mod bedrock;
mod caves;
mod grottoes;
mod ground;

pub use bedrock::Bedrock;
pub use caves::Caves;
pub use grottoes::Grottoes;
pub use ground::Ground;
