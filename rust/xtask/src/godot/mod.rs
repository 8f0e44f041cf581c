//! Finding Godot, running it on a project, and reading what it logs.

mod find;
mod log;
mod project;
mod screen;

pub use find::Godot;
pub use log::{TestFileOutcome, ensure_no_errors};
pub use project::Project;
pub use screen::{RenderingMethod, Screen};
