//! What a long flight holds on to. It has a process to itself, so that it can count all of that.

mod common;

use std::alloc::System;

use cap::Cap;
use common::TestGame;
use loam_map::Cell;
use loam_runtime::Blueprint;

#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, usize::MAX);

#[test]
fn flying_ten_times_as_far_does_not_raise_memory() {
    let folder = tempfile::TempDir::new().unwrap();
    let mut game = TestGame::saved(&Blueprint::default(), &folder.path().join("flight.loam"));
    let mut bytes_after = |distance: i32| {
        for x in (0..=distance).step_by(64).chain([0]) {
            game.look_from(Cell::new(x, 20, distance), 32);
            game.set(Cell::new(x, 5, distance), "lamp");
            game.flush();
            game.host().save();
            game.events.clear();
        }
        // Back at the same place, so that the same terrain is loaded.
        game.look_from(Cell::ZERO, 32);
        game.flush();
        game.host().save_and_wait().unwrap();
        ALLOCATOR.allocated()
    };
    let (short, long) = (bytes_after(1024), bytes_after(10_240));
    assert!(long < short + short / 10, "{short} bytes grew to {long}");
}
