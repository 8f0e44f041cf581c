//! A host and its guests in one process, on virtual time, over a network that misbehaves.

mod common;

use std::time::Duration;

use common::Game;
use fastrand::Rng;
use loam_jobs::Pool;
use loam_link::{Faults, FaultyNetwork, GuestConfig, HostConfig, Transport};
use loam_map::{BlockTable, BlockType, Cell, CellBox, Edit, Position, WorldBounds, starter};
use loam_protocol::{HOST, Pose};
use loam_runtime::{Event, JoinProgress, Joining, Parting};
use loam_terrain::GeneratorSettings;

const FRAME: Duration = Duration::from_millis(16);

struct Party {
    network: FaultyNetwork,
    pool: Pool,
    random: Rng,
    /// The host first.
    games: Vec<Game>,
}

impl Party {
    fn new(seed: u64, latency_ms: u64) -> Self {
        let latency = Duration::from_millis(latency_ms);
        let (network, pool) =
            (FaultyNetwork::new(seed, Faults { latency, ..Faults::default() }), Pool::inline());
        let bounds = WorldBounds::new(-64, 63).unwrap();
        let mut host =
            Game::alone(&GeneratorSettings::default(), seed as i64, bounds, pool.clone());
        host.world.start_hosting(Box::new(network.host(HostConfig::default())));
        Self { network, pool, random: Rng::with_seed(seed), games: vec![host] }
    }

    /// Guests list their blocks in another order than the host.
    fn join(&mut self) {
        let library = BlockTable::new(starter::blocks().into_iter().rev().map(|it| it.block_type));
        self.join_with(library.unwrap()).unwrap();
    }

    fn join_with(&mut self, library: BlockTable) -> Result<(), Parting> {
        let link = Box::new(self.network.join(GuestConfig::default()));
        let name = format!("guest {}", self.games.len());
        let mut joining = Joining::new(link, name, library, self.pool.clone());
        loop {
            self.frame();
            match joining.step() {
                JoinProgress::Waiting(still) => joining = still,
                JoinProgress::Joined(world) => break self.games.push(Game::new(*world)),
                JoinProgress::Failed(parting) => return Err(parting),
            }
        }
        Ok(())
    }

    fn frame(&mut self) {
        self.frame_of(self.games.len());
    }

    /// The games after the first `count` are stalled.
    fn frame_of(&mut self, count: usize) {
        self.network.advance(FRAME);
        self.pool.run_seeded(self.random.u64(..));
        self.games[..count].iter_mut().for_each(|game| game.frame(self.network.elapsed()));
    }

    fn flush(&mut self, index: usize) {
        let wait = self.games[index].world.flush();
        for _ in 0..5000 {
            self.frame();
            if self.games[index].has_finished(wait) {
                return;
            }
        }
        panic!("game {index} never finished flushing");
    }

    fn assert_guest_equals_host(&mut self, index: usize, cells: CellBox, seed: u64) {
        self.games[0].world.hold(cells).unwrap();
        self.flush(0);
        self.flush(index);
        let (host, guest) = (&self.games[0].world, &self.games[index].world);
        assert!(guest.is_loaded(cells), "seed {seed}");
        for (position, column) in guest.map().columns() {
            let mut chunks = column.layers().iter().map(|layer| position.chunk(layer));
            assert!(chunks.all(|at| guest.map().chunk(at) == host.map().chunk(at)), "seed {seed}");
        }
        assert!(
            cells.chunks().all(|at| guest.light().chunk(at) == host.light().chunk(at)),
            "seed {seed}"
        );
    }
}

#[test]
fn guests_who_edit_the_same_cells_and_roam_end_equal_to_the_host() {
    for seed in 0..6 {
        let mut party = Party::new(seed, 20);
        party.games[0].filter = |request| request.edit.cells().min().x % 5 != 0;
        (0..3).for_each(|_| party.join());
        let (latency, jitter) = (Duration::from_millis(20 * seed), Duration::from_millis(15));
        let faults = Faults {
            loss: 0.1,
            repeats: 0.05,
            reordering: 0.1,
            latency,
            jitter,
            ..Faults::default()
        };

        let mut random = Rng::with_seed(seed);
        for frame in 0..700 {
            party.network.set_faults(Faults { outage: (300..400).contains(&frame), ..faults });
            let game = &mut party.games[random.usize(..4)];
            let cell = Cell::new(random.i32(-20..20), random.i32(-30..10), random.i32(-4..4));
            let block =
                game.block(random.choice(["air", "air", "brick", "torch", "water"]).unwrap());
            match random.u8(..24) {
                0 => game.look_from(cell * random.i32(0..6), 16),
                1 => game.world.edit(&Edit::Sphere { center: cell, radius: 9, block }, 0).unwrap(),
                2 => game.world.edit(&Edit::Level { cell, level: random.u8(..16) }, 0).unwrap(),
                3..9 if game.world.peer() == HOST => {
                    game.world.edit(&Edit::Data { cell, data: [random.u8(..)].into() }, 0).unwrap();
                }
                _ => game.world.edit(&Edit::Block { cell, block }, 0).unwrap(),
            }
            party.frame();
        }

        party.network.set_faults(Faults::default());
        party.join();
        for index in 1..5 {
            party.games[index].look_from(Cell::ZERO, 16);
            party.flush(index);
        }
        (1..5).for_each(|index| {
            party.assert_guest_equals_host(index, CellBox::of(Cell::ZERO).grown(20), seed)
        });
    }
}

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
    assert_eq!(party.games[1].world.map().get(refused), brick);
    for _ in 0..30 {
        party.frame();
        assert_eq!(party.games[1].world.map().get(allowed), brick, "the host's older edit showed");
    }
    assert_eq!(party.games[1].world.map().get(refused), air);

    let answers = party.games[1].events.iter().filter_map(|event| match event {
        Event::Edited(record) => Some((true, record.author, record.previous)),
        Event::EditRefused(record) => Some((false, record.author, record.previous)),
        _ => None,
    });
    let glass = Some(party.games[1].block("glass"));
    assert_eq!(answers.collect::<Vec<_>>(), [(true, 0, air), (true, 2, glass), (false, 2, air)]);
}

#[test]
fn a_guest_that_falls_behind_gets_fresh_columns_and_not_every_edit() {
    let mut party = Party::new(2, 5);
    party.join();
    party.games[1].look_from(Cell::ZERO, 16);
    party.flush(1);
    party.games[1].events.clear();

    const EDITS: i32 = 700_000;
    for edit in 0..EDITS {
        party.games[0]
            .set(Cell::new(edit % 31, 30, edit % 29), ["brick", "air", "lamp"][edit as usize % 3]);
        if edit % 10_000 == 0 {
            party.frame_of(1);
        }
    }
    party.assert_guest_equals_host(1, CellBox::new(Cell::ZERO, Cell::splat(31)), 2);
    let told =
        party.games[1].events.iter().filter(|event| matches!(event, Event::Edited(_))).count();
    assert!((100_000..EDITS as usize).contains(&told), "{told}");
}

#[test]
fn a_guest_that_grants_no_credit_for_a_minute_is_dropped_with_a_reason() {
    let mut party = Party::new(3, 5);
    party.join();
    party.games[1].look_from(Cell::ZERO, 16);
    party.frame();
    let mut stall = |seconds: u32| {
        (0..seconds * 1000 / 16).for_each(|_| party.frame_of(1));
        party.games[0].world.players().peers().count()
    };
    assert_eq!((stall(55), stall(10)), (1, 0));
    (0..20).for_each(|_| party.frame());
    let is_told = |event: &_| matches!(event, Event::Disconnected(why) if why.to_string().contains("stalled"));
    assert!(party.games[1].events.iter().any(is_told));
}

#[test]
fn a_guest_without_the_hosts_blocks_is_told_which_and_never_appears() {
    let mut party = Party::new(4, 5);
    let blocks =
        starter::blocks().into_iter().map(|it| it.block_type).filter(|it| it.name != "brick");
    let parting = party.join_with(BlockTable::new(blocks).unwrap()).unwrap_err();
    assert!(parting.to_string().contains("\"brick\""), "{parting}");
    (0..20).for_each(|_| party.frame());
    assert!(party.games[0].events.is_empty());
}

#[test]
fn a_type_added_in_mid_game_reaches_the_guests() {
    let mut party = Party::new(5, 5);
    party.join();
    party.games[1].world.hold(CellBox::of(Cell::ZERO)).unwrap();
    party.games[0].world.add_block_type(BlockType::cube("marble")).unwrap();
    party.games[0].set(Cell::ZERO, "marble");
    party.flush(1);
    assert_eq!(party.games[1].world.map().get(Cell::ZERO), Some(party.games[1].block("marble")));
}

#[test]
fn a_peer_that_sends_junk_is_dropped_and_nobody_else_notices() {
    let mut party = Party::new(6, 5);
    party.join();
    let mut rogue = party.network.join(GuestConfig::default());
    (0..20).for_each(|_| party.frame());
    rogue.send(HOST, &[200; 9]);
    (0..20).for_each(|_| party.frame());
    let last = std::iter::from_fn(|| rogue.poll()).last();
    assert!(matches!(last, Some(loam_link::Event::Disconnected { .. })));
    party.flush(1);
    assert_eq!(party.games[0].world.players().peers().collect::<Vec<_>>(), [2]);
}

#[test]
fn what_a_guest_did_just_before_leaving_still_counts() {
    let mut party = Party::new(8, 5);
    party.join();
    party.games[1].set(Cell::ZERO, "lamp");
    party.games.pop();
    party.network.advance(Duration::from_secs(1));
    party.games[0].world.hold(CellBox::of(Cell::ZERO)).unwrap();
    party.flush(0);
    assert_eq!(party.games[0].world.map().get(Cell::ZERO), Some(party.games[0].block("lamp")));
    assert_eq!(party.games[0].world.players().peers().count(), 0);
}

#[test]
fn everyone_sees_where_everyone_else_is() {
    let mut party = Party::new(7, 40);
    (0..2).for_each(|_| party.join());
    let place =
        |peer: u32| Position { cell: Cell::X * 1_000_000 * peer as i32, ..Position::default() };
    for _ in 0..60 {
        for game in &mut party.games {
            let pose = Pose { position: place(game.world.peer()), ..Pose::default() };
            game.world.report_pose(pose, party.network.elapsed());
        }
        party.frame();
    }
    for world in party.games.iter().map(|game| &game.world) {
        let others: Vec<_> = (1..=3).filter(|&peer| peer != world.peer()).collect();
        assert_eq!(world.players().peers().collect::<Vec<_>>(), others);
        for peer in others {
            assert_eq!(
                world.players().pose(peer, party.network.elapsed()).unwrap().position,
                place(peer)
            );
        }
    }
    let is_named = |event: &_| matches!(event, Event::PeerJoined(3, name) if name == "guest 2");
    assert!(party.games[1].events.iter().any(is_named));
    party.games.pop();
    (0..30).for_each(|_| party.frame());
    assert!(party.games[1].events.iter().any(|event| matches!(event, Event::PeerLeft(3))));
}
