//! The GDExtension: it converts types, emits signals and submits meshes.
//!
//! There is no game logic here, and no other crate knows Godot. The `///` comments on classes and
//! their members are Godot's help, so they are written for GDScript users.
//!
//! Read `nodes/world/mod.rs` first, then `nodes/world/driver.rs` for what happens each frame, and
//! `session/mod.rs` for what an open world is made of.

mod allocator;
mod budget;
mod completion;
mod convert;
mod engine;
mod entry;
mod export;
mod failure;
mod log;
mod names;
mod nodes;
mod pace;
mod physics;
mod plain;
mod records;
mod render;
mod resources;
mod scene_index;
mod session;
mod stop_signals;
mod threads;
