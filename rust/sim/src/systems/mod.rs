//! What a tick does to the terrain, one system to a file.

pub mod collapse;
pub mod felling;
pub mod fluids;
pub mod gravity;
pub mod growth;
pub mod levelling;
pub mod weather;
