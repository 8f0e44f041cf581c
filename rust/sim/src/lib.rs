//! The tick: fluids, weather, growth, gravity, cave-ins, felling, objects, and the game's own Luau.
//!
//! A tick has two parts. On the workers, each awake chunk and each area job reads the world as the
//! last tick left it, and gives its own chunk's next state and some messages. Then the main thread
//! puts those chunks in and delivers the messages, in a fixed order. A message is judged by the
//! cells as they are by then, so matter is conserved whatever was edited meanwhile.
//!
//! This crate never reads a clock to decide anything but that a script is slow, and never loads,
//! saves or sends a chunk. The same inputs give the same world on any number of threads.
//!
//! Read [`Simulation`] first, then `jobs.rs` and `commit.rs`. `systems` has what happens to the
//! terrain, `objects` what objects do, and `luau` the scripts.

mod active;
mod agenda;
mod basis;
mod clock;
mod commit;
mod draft;
mod event;
mod jobs;
mod luau;
mod moves;
mod nature;
mod objects;
mod plan;
mod room;
mod scene;
mod schedule;
mod settings;
mod simulation;
mod systems;
mod waiting_edits;
mod workspace;

pub use event::{Event, Untold};
pub use luau::WorldValues;
pub use objects::{ObjectError, ObjectSettings, ObjectType, Order, Region, Spawn};
pub use schedule::ScheduleError;
pub use settings::{Rule, Script, Settings};
pub use simulation::{Progress, Simulation, State};
pub use systems::weather::Weather;
