//! What players learn of one another.

use glam::DVec3;
use loam_map::{Cell, Position};
use loam_protocol::{GridId, Pose};
use loam_runtime::Event;

use crate::common::builders;
use crate::party::Party;

#[test]
fn everyone_sees_where_everyone_else_is() {
    let mut party = Party::new(7, 40);
    (0..2).for_each(|_| party.join());
    let place =
        |peer: u32| Position { cell: Cell::X * 1_000_000 * peer as i32, ..Position::default() };
    for _ in 0..60 {
        for game in &mut party.games {
            let pose = Pose { position: place(game.game.peer()), ..Pose::default() };
            game.game.report_pose(Some(pose), party.network.elapsed());
        }
        party.frame();
    }
    for game in party.games.iter().map(|game| &game.game) {
        let others: Vec<_> = (1..=3).filter(|&peer| peer != game.peer()).collect();
        assert_eq!(game.players().peers().collect::<Vec<_>>(), others);
        for peer in others {
            assert_eq!(
                game.players().pose(peer, GridId::MAIN, party.network.elapsed()).unwrap().position,
                place(peer)
            );
        }
    }
    let is_named =
        |event: &_| matches!(event, Event::PeerJoined(it) if it.peer == 3 && it.name == "guest 2");
    assert!(party.games[1].events.iter().any(is_named));
    party.games.pop();
    (0..30).for_each(|_| party.frame());
    assert!(party.games[1].events.iter().any(|event| matches!(event, Event::PeerLeft(3, _))));
}

#[test]
fn in_a_crowd_the_near_move_smoothly_and_the_far_are_not_forgotten() {
    let mut party = Party::flat(10, builders());
    (0..30).for_each(|_| party.join());
    let place =
        |index: usize, frame: u32| DVec3::new(index as f64 * 40.0, 0.0, f64::from(frame) * 0.1);
    let received = |party: &Party| party.games[1].game.link().unwrap().statistics().bytes_received;
    let for_joining = received(&party);
    for frame in 0..300 {
        (0..party.games.len()).for_each(|index| party.stand(index, place(index, frame)));
        party.frame();
    }
    let (game, now) = (&party.games[1].game, party.network.elapsed());
    let lag = |index: usize| {
        let seen = game.players().pose(index as u32 + 1, GridId::MAIN, now).unwrap().position;
        seen.point().distance(place(index, 299))
    };
    assert!(lag(2) < 1.2 && lag(31) < 15.0, "{} and {}", lag(2), lag(31));
    // Every move of everyone would be 30 x 21 x 45 bytes a second.
    let rate = (received(&party) - for_joining) as f64 / 4.8;
    assert!(rate < 26_000.0, "{rate}");
}
