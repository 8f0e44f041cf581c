//! Running other programs: plainly with [`CommandExt`], or under a time limit with [`supervise`].

mod command;
mod family;
mod supervise;

pub use command::{CommandExt, on_path};
pub use family::signal;
pub use supervise::{Echo, ExitKind, FinishedRun, supervise};
