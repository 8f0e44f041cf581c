//! The generators, as the server sees them.

mod far;
mod formulas;
mod landscape;
mod luau;
mod pieces;
mod purity;
mod region;
mod settings;
mod structures;
mod tints;
