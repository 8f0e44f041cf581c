//! Formulas: Luau expressions in `x`, `y` and `z`, which native code evaluates.
//!
//! [`trace`](trace::trace) runs the Luau once, on stand-ins for the coordinates, to build a [`Graph`]. A [`Batch`] evaluates that
//! for 256 sites at a time, and skips whatever [bounds](bounds::Bounds) can decide.

mod batch;
mod bounds;
mod curve;
mod fast_noise;
mod function;
mod graph;
mod lattice;
mod library;
mod noise;
mod operation;
mod rivers;
mod set;
#[cfg(test)]
mod tests;
mod trace;

pub use batch::{Batch, Levels, SITES};
pub use curve::{Curve, CurvePoint};
pub use fast_noise::{FastNoise, Fractal, Warp};
pub use function::Input;
pub use graph::Graph;
pub use set::{Formula, Formulas};
pub use trace::FormulaError;
