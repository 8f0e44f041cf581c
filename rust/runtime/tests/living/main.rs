//! The simulation, in real worlds.

#[path = "../common/mod.rs"]
mod common;
mod falling;
mod fluids;
mod furniture;
mod growing;
mod lab;
mod movement;
mod objects;
mod pacing;
mod picking_up;
mod scripts;
mod slow_scripts;
mod tick_rate;
mod transactions;
mod values;
mod whole;
