//! The generators, as the server sees them.

mod landscape;
mod purity;
mod region;
mod settings;
mod structures;
