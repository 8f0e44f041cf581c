//! Objects, scheduled messages and awake chunks that stay in the save until they are needed.

mod faults;
mod land;
mod seeded;
mod stored;
