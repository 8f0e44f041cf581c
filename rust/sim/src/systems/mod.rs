//! What a tick does to the terrain, one system to each public module.

pub mod collapse;
pub mod felling;
pub mod fluids;
mod gauge;
pub mod gravity;
pub mod growth;
pub mod levelling;
mod spreading;
mod surface;
pub mod weather;
