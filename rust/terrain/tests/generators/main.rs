//! The generators, as the server sees them.

mod far;
mod landscape;
mod purity;
mod region;
mod settings;
mod structures;
mod tints;
