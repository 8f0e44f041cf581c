//! Eight guests do their worst in three worlds over a bad network, and then all must agree with the host.

use std::time::Duration;

use fastrand::Rng;
use loam_link::Faults;
use loam_map::{BrushMode, Cell, CellBox, Edit, EditError, Orientation, Position, WorldBounds};
use loam_protocol::{Delivery, GridId, HOST, Packet, Pose, Rewind};
use loam_runtime::{Blueprint, Event, GameEditError, JoinProgress, Joining};
use loam_server::{GuestRules, HostEditError};
use loam_sim::ObjectSettings;
use loam_terrain::{FlatSettings, GeneratorSettings};

use crate::common::{TestGame, builders, noisy_volume};
use crate::party::{FRAME, Party};
use crate::seeds::for_each_seed;

const GUESTS: usize = 8;
const WORLDS: u16 = 3;
const FRAMES: u32 = 900;
const VIEW_DISTANCE: u16 = 16;
/// The first guest's in one seed of four, and enough for tiles of two depths. The rest see less.
const FAR_DISTANCE: u32 = 600;
const OUTAGE: Duration = Duration::from_secs(4);
/// One seed in this many goes on until a link has used more than every 16-bit sequence number.
const WRAPPING_SEEDS: u64 = 100;
/// No packet of the link holds more than 1,150 bytes of the stream.
const WRAPPING_BYTES: usize = 70_000 * 1150;

#[test]
fn guests_who_edit_roam_cross_worlds_come_and_go_end_equal_to_the_host() {
    for_each_seed(|seed| Run::new(seed).play());
}

struct Run {
    party: Party,
    random: Rng,
    faults: Faults,
    joining: Vec<Joining>,
    chatter: Chatter,
    refusals: usize,
    crossings: usize,
}

/// Numbered packets both ways between the host and the first guest, who never leaves.
#[derive(Default)]
struct Chatter {
    count: usize,
    sent: [usize; 2],
    received: [usize; 2],
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        // Every other seed has the worst of everything.
        let mut share = || if seed.is_multiple_of(2) { 1.0 } else { random.f64() };
        let faults = Faults {
            loss: 0.2 * share(),
            repeats: 0.05 * share(),
            reordering: 0.1 * share(),
            latency: Duration::from_millis(150).mul_f64(share()),
            jitter: Duration::from_millis(15).mul_f64(share()),
            ..Faults::default()
        };
        let mut party = Party::new(seed, faults.latency.as_millis() as u64);
        party.games[0].filter = |request| request.edit.cells().min().x % 5 != 0;
        party.games[0].host().peers.set_rules(GuestRules { max_packet_rate: 0.0, ..builders() });
        let flat = GeneratorSettings::Flat(FlatSettings { block: "sand".into(), height: -3 });
        for (name, generator, top) in
            [("cavern", flat, 31), ("hills", GeneratorSettings::default(), 63)]
        {
            let bounds = WorldBounds::new(-48, top).unwrap();
            party.games[0].open_world(Blueprint {
                name: name.into(),
                seed: !seed as i64,
                bounds,
                generator,
                ..Blueprint::default()
            });
        }
        for grid in (0..WORLDS).map(GridId) {
            party.games[0]
                .host()
                .grid_mut(grid)
                .set_object_settings(Some(ObjectSettings::default()));
        }
        (0..random.usize(2..=GUESTS)).for_each(|_| party.join());
        party.games[1].far_distance = if seed % 4 == 1 { FAR_DISTANCE } else { FAR_DISTANCE / 8 };
        let count = if seed.is_multiple_of(WRAPPING_SEEDS) {
            WRAPPING_BYTES / Chatter::BYTES + 1
        } else {
            4
        };
        let chatter = Chatter { count, ..Chatter::default() };
        Self { party, random, faults, joining: Vec::new(), chatter, refusals: 0, crossings: 0 }
    }

    fn play(mut self) {
        let outage_at = FRAME * self.random.u32(..FRAMES / 2);
        for frame in 0..30 * FRAMES {
            if frame >= FRAMES && self.chatter.received == [self.chatter.count; 2] {
                break;
            }
            let since = (FRAME * frame).checked_sub(outage_at);
            let outage = since.is_some_and(|since| since.as_secs() % 30 < OUTAGE.as_secs());
            self.party.network.set_faults(Faults { outage, ..self.faults });
            self.act();
            self.admit_newcomers();
            self.party.frame();
            self.take_events();
        }
        assert_eq!(self.chatter.received, [self.chatter.count; 2]);
        assert!(self.refusals > 0 && self.crossings > 0);

        self.party.network.set_faults(Faults::default());
        self.joining.clear();
        (self.party.games.len()..=GUESTS).for_each(|_| self.party.join());
        for _ in 0..2 {
            // The first time brings each guest's last crossing, and the second all of its new world.
            (1..=GUESTS).for_each(|index| self.party.flush(index));
            self.take_events();
        }
        self.assert_all_agree_on_who_is_where();
        for index in 1..=GUESTS {
            // Each stays where it was, since moving would send it fresh terrain.
            let eye = self.party.games[index].eye.unwrap_or_default();
            go_to(&mut self.party.games[index], eye);
            self.party.assert_guest_equals_host(index, CellBox::of(eye).grown(12));
            let guest = &self.party.games[index].game;
            let mut left = guest.open_grids().filter(|&grid| grid != guest.own_grid());
            assert!(left.all(|grid| guest.map(grid).columns().count() == 0));
        }
        self.party.assert_far_view_equals_host(1);
    }

    /// Each player's object is in the world that the player is in, and in no other.
    fn assert_all_agree_on_who_is_where(&mut self) {
        let count = self.party.games.len();
        self.party
            .until("those who left go", |party| party.games[0].game.locations().len() == count);
        for _ in 0..30 {
            self.report_poses();
            self.party.frame();
        }
        let host = &self.party.games[0].game;
        let mut objects = Vec::new();
        for grid in (0..WORLDS).map(GridId) {
            objects
                .extend(host.population(grid).iter().filter_map(|it| Some((it.facts.peer?, grid))));
        }
        objects.sort_unstable();
        assert_eq!(objects, host.locations());
        for game in &self.party.games {
            assert_eq!(game.game.locations(), host.locations());
        }
    }

    fn report_poses(&mut self) {
        for game in &mut self.party.games {
            let position = Position { cell: game.eye.unwrap_or_default(), ..Position::default() };
            game.game.report_pose(
                Some(Pose { position, ..Pose::default() }),
                self.party.network.elapsed(),
            );
        }
    }

    fn act(&mut self) {
        self.report_poses();
        let random = &mut self.random;
        let index = random.usize(..self.party.games.len());
        let game = &mut self.party.games[index];
        let cell = Cell::new(random.i32(-20..20), random.i32(-30..10), random.i32(-4..4));
        match random.u8(..100) {
            0 if index > 1 => drop(self.party.games.remove(index)),
            1..3 => go_to(game, cell.with_x(cell.x * *random.choice(&[5, 30, 200]).unwrap())),
            3..8 => go_to(game, cell),
            8..20 => sculpt_at_random(game, cell, random),
            20..23 => {
                let (peer, grid) = (game.game.peer(), GridId(random.u16(..WORLDS)));
                let position = Position { cell, ..Position::default() };
                self.party.games[0].host().move_player(peer, grid, position).unwrap();
            }
            23..25 => game.game.report_pose(None, self.party.network.elapsed()),
            25..30 => {
                // In a world that it may not be in.
                let own = std::mem::replace(&mut game.at, GridId(random.u16(..WORLDS)));
                edit_at_random(game, cell, random);
                game.at = own;
            }
            _ => edit_at_random(game, cell, random),
        }
        self.chatter.send(&mut self.party.games);
    }

    fn admit_newcomers(&mut self) {
        if self.party.games.len() + self.joining.len() <= GUESTS && self.random.u8(..40) == 0 {
            self.joining.push(*self.party.start_joining());
        }
        for joining in std::mem::take(&mut self.joining) {
            match Box::new(joining).step() {
                JoinProgress::Waiting(still) => self.joining.push(*still),
                JoinProgress::Joined(world, _) => self.party.games.push(TestGame::new(*world)),
                // An outage may outlast its patience.
                JoinProgress::Failed(why) => assert!(why.to_string().contains("reach"), "{why}"),
            }
        }
    }

    fn take_events(&mut self) {
        for (index, game) in self.party.games.iter_mut().enumerate() {
            if game.at != game.game.own_grid() {
                self.crossings += 1;
                follow_player(game);
            }
            for event in game.events.drain(..) {
                match event {
                    Event::Packet(packet) => self.chatter.receive(index, &packet),
                    Event::EditRefused(_) => self.refusals += 1,
                    Event::Disconnected(why) => panic!("guest {index} was dropped: {why}"),
                    _ => {}
                }
            }
        }
    }
}

/// Lets go of the world that a game's player has left, and looks at the same place in its new one.
fn follow_player(game: &mut TestGame) {
    game.world().set_viewers(&[]);
    let eye = game.eye.take();
    if let Some(eye) = eye {
        game.world().release(CellBox::of(eye).grown(VIEW_DISTANCE));
    }
    game.at = game.game.own_grid();
    go_to(game, eye.unwrap_or_default());
}

/// Meshing would take most of the time, so one guest has a viewer and the others hold an area.
fn go_to(game: &mut TestGame, cell: Cell) {
    if game.game.peer() == HOST + 1 {
        return game.look_from(cell, VIEW_DISTANCE.into());
    }
    game.world().hold(CellBox::of(cell).grown(VIEW_DISTANCE)).unwrap();
    if let Some(left) = game.eye.replace(cell) {
        game.world().release(CellBox::of(left).grown(VIEW_DISTANCE));
    }
}

fn edit_at_random(game: &mut TestGame, cell: Cell, random: &mut Rng) {
    let block = game.block(random.choice(["air", "air", "brick", "torch", "water"]).unwrap());
    let edit = match random.u8(..24) {
        0 => Edit::Sphere { center: cell, radius: 9, block },
        1 => Edit::Box { cells: CellBox::new(cell, cell.with_y(0) + 3), block },
        2 => Edit::Level { cell, level: random.u8(..16) },
        3..9 if game.game.peer() == HOST => Edit::Data { cell, data: [random.u8(..)].into() },
        _ => Edit::Block { cell, block },
    };
    match game.edit(&edit, 0) {
        // Data is not overwritten unseen, so that is refused in a world that has been left.
        Err(GameEditError::Host(HostEditError::Invalid(EditError::UnreadData(_)))) => {
            assert_eq!(game.map().get(cell), None);
        }
        outcome => outcome.unwrap(),
    }
}

fn sculpt_at_random(game: &mut TestGame, cell: Cell, random: &mut Rng) {
    let (block, radius, to) = (
        game.block(random.choice(["air", "sand"]).unwrap()),
        random.u8(..9),
        cell + random.i32(-5..5),
    );
    let mode = match random.u8(..12) {
        // Few enough to be pasted again, and the larger need several messages.
        0..3 => {
            let volume = noisy_volume(random.choice([5, 6, 30, 31]).unwrap(), 0);
            return game.paste(&volume, cell, Orientation::new(random.i64(0..24)).unwrap());
        }
        way @ 3..7 => {
            return allow_unloaded(game.rewind(if way == 3 { Rewind::Redo } else { Rewind::Undo }));
        }
        7 => BrushMode::Set(block),
        8 => BrushMode::Paint(block),
        9 => BrushMode::Fill(block),
        _ => BrushMode::Smooth,
    };
    allow_unloaded(game.brush(mode, radius, cell, to));
}

fn allow_unloaded<T>(outcome: Result<T, GameEditError>) {
    assert!(
        outcome.err().is_none_or(|error| matches!(error.fault(), Some(EditError::NotLoaded(_))))
    );
}

impl Chatter {
    const BYTES: usize = 20_000;
    const IN_FLIGHT: usize = 40;

    fn send(&mut self, games: &mut [TestGame]) {
        for (from, to) in [(0, 1), (1, 0)] {
            while self.sent[to] < self.count.min(self.received[to] + Self::IN_FLIGHT) {
                let mut bytes = self.sent[to].to_le_bytes().to_vec();
                bytes.resize(Self::BYTES, 0);
                let packet =
                    Packet { peer: games[to].game.peer(), delivery: Delivery::default(), bytes };
                games[from].game.send_packet(packet);
                self.sent[to] += 1;
            }
        }
    }

    fn receive(&mut self, at: usize, packet: &Packet) {
        assert!(packet.bytes.starts_with(&self.received[at].to_le_bytes()));
        self.received[at] += 1;
    }
}
