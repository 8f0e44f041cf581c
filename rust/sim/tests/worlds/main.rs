//! What a game with several worlds needs of its simulations.

mod creatures;
mod moving;
mod players;
mod scripts;
mod world;
