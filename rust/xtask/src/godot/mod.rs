//! Finding Godot, running it on a project, and reading what it logs.

mod find;
mod home;
mod log;
mod project;
mod screen;

pub use find::Godot;
pub use home::Home;
pub use log::{Verdict, ensure_no_errors};
pub use project::Project;
pub use screen::{Renderer, Screen};
