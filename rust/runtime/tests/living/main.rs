//! The simulation, in real worlds.

#[path = "../common/mod.rs"]
mod common;
mod contacts;
mod crowds;
mod falling;
mod fluids;
mod furniture;
mod growing;
mod lab;
mod movement;
mod objects;
mod pacing;
mod picking_up;
mod pursuit;
mod scripts;
mod slow_scripts;
mod spawning;
mod tick_rate;
mod transactions;
mod values;
mod whole;
