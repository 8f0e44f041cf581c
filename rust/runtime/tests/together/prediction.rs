//! What a guest sees of its own edits.

use std::time::Duration;

use loam_map::{Block, Cell, CellBox, Edit};
use loam_runtime::Event;

use crate::common::builders;
use crate::party::{FRAME, Party};

#[test]
fn a_guest_sees_its_edit_at_once_and_a_refused_one_is_taken_back() {
    let mut party = Party::new(1, 100);
    party.games[0].filter = |request| request.edit.cells().min().x == 0;
    party.join();
    party.games[1].look_from(Cell::ZERO, 16);
    party.flush(1);

    let (allowed, refused) = (Cell::new(0, 40, 0), Cell::new(1, 40, 0));
    let [air, brick] = ["air", "brick"].map(|name| Some(party.games[1].block(name)));
    party.games[0].set(allowed, "glass");
    party.games[1].set(allowed, "brick");
    party.games[1].set(refused, "brick");
    assert_eq!(party.games[1].map().get(refused), brick);
    for _ in 0..30 {
        party.frame();
        assert_eq!(party.games[1].map().get(allowed), brick, "the host's older edit showed");
    }
    assert_eq!(party.games[1].map().get(refused), air);

    let answers = party.games[1].events.iter().filter_map(|event| match event {
        Event::Edited(record) => Some((true, record.author, record.previous)),
        Event::EditRefused(record) => Some((false, record.author, record.previous)),
        _ => None,
    });
    let glass = Some(party.games[1].block("glass"));
    assert_eq!(answers.collect::<Vec<_>>(), [(true, 0, air), (true, 2, glass), (false, 2, air)]);
}

#[test]
fn a_refused_torch_is_lit_at_once_and_gone_within_a_round_trip_and_two_frames() {
    let mut party = Party::flat(100, builders());
    party.games[0].filter = |_| false;
    party.games[1].look_from(Cell::ZERO, 16);
    party.flush(1);
    let red = |party: &Party| party.games[1].light().get(Cell::X).unwrap().block[0];

    // A script's edit is sent by the step of its own frame.
    party.games[1].set(Cell::ZERO, "torch");
    party.frame();
    assert_eq!(red(&party), 13);
    let is_gone = |party: &mut Party| party.games[1].map().get(Cell::ZERO) == Some(Block::AIR);
    let shown_for = party.until("the torch go", is_gone);
    let round_trip = Duration::from_millis(200);
    assert!((round_trip..=round_trip + 2 * FRAME).contains(&shown_for), "{shown_for:?}");
    assert_eq!(red(&party), 0);
}

#[test]
fn cells_dug_in_a_chunk_that_is_being_resent_never_show_again() {
    for delay in 0..20 {
        let mut party = Party::flat(100, builders());
        party.games[1].look_from(Cell::ZERO, 16);
        party.flush(1);
        // Looking away and back has the host take the chunk away and send it again.
        party.games[1].look_from(Cell::X * 500, 16);
        party.frame();
        party.games[1].look_from(Cell::ZERO, 16);
        party.frames(delay);

        let (mut dug, mut was_unloaded) = (Vec::new(), false);
        for frame in 0..80 {
            if frame < 20 && frame % 2 == 0 {
                dug.push(Cell::new(frame / 2, -1, 0));
                party.games[1].set(dug[dug.len() - 1], "air");
            }
            party.frame();
            let map = party.games[1].map();
            assert!(
                dug.iter().all(|&cell| map.get(cell).is_none_or(|it| it == Block::AIR)),
                "{delay}"
            );
            was_unloaded |= map.get(dug[0]).is_none();
        }
        assert!(was_unloaded || delay > 12, "{delay}");
        assert_eq!(party.games[1].map().get(dug[9]), Some(Block::AIR));
    }
}

#[test]
fn cells_dug_while_a_fresh_copy_replaces_their_chunk_never_show_again() {
    let mut party = Party::flat(100, builders());
    party.games[1].look_from(Cell::ZERO, 16);
    party.flush(1);
    // This much is not passed on, and the column is sent afresh once the guest has caught up.
    for round in 0..200 {
        let data = vec![round; 30_000].into();
        party.games[0].edit(&Edit::Data { cell: Cell::NEG_Y, data }, 0).unwrap();
    }
    let mut dug = Vec::new();
    while party.games[1].map().data(Cell::NEG_Y).is_none_or(|data| data[0] < 199) {
        dug.push(Cell::new(
            dug.len() as i32 % 16,
            -2 - dug.len() as i32 / 256,
            dug.len() as i32 / 16 % 16,
        ));
        party.games[1].set(dug[dug.len() - 1], "air");
        party.frame();
        assert!(dug.iter().all(|&cell| party.games[1].map().get(cell) == Some(Block::AIR)));
    }
    let is_data = |event: &&Event| matches!(event, Event::Edited(record) if record.author == 0);
    assert!(party.games[1].events.iter().filter(is_data).count() < 200 && dug.len() >= 10);
    party.assert_guest_equals_host(1, CellBox::of(Cell::ZERO));
}

#[test]
fn what_a_guest_did_just_before_leaving_still_counts() {
    let mut party = Party::new(8, 5);
    party.join();
    party.games[1].set(Cell::ZERO, "lamp");
    party.games.pop();
    party.network.advance(Duration::from_secs(1));
    party.games[0].world().hold(CellBox::of(Cell::ZERO)).unwrap();
    party.flush(0);
    assert_eq!(party.games[0].map().get(Cell::ZERO), Some(party.games[0].block("lamp")));
    assert_eq!(party.games[0].game.players().peers().count(), 0);
}

#[test]
fn a_type_added_in_mid_game_reaches_the_guests() {
    let mut party = Party::new(5, 5);
    party.join();
    party.games[1].world().hold(CellBox::of(Cell::ZERO)).unwrap();
    party.games[0].game.add_block_types(vec![loam_map::BlockType::cube("marble")]).unwrap();
    party.games[0].set(Cell::ZERO, "marble");
    party.flush(1);
    assert_eq!(party.games[1].map().get(Cell::ZERO), Some(party.games[1].block("marble")));
}
