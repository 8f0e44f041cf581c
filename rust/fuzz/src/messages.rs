//! The protocol's messages, given to a real host and a real guest so that what decodes is used.
//!
//! Each step of an input is a byte that says by which route it comes, and then a message.

use std::time::Duration;

use loam_client::Handshake;
use loam_jobs::Pool;
use loam_map::{Area, BlockType, Cell, CellBox, ChunkPos, Position, TilePos, Value, WorldBounds};
use loam_protocol::{
    Delivery, GridId, GridRequest, HOST, Interaction, Message, Move, Multicast, Outgoing, Packet,
    PeerId, Pose, Rewind, Rights, Route, Sky, ToGuest, ToHost, Transfer, TransferMode, Unreliable,
};
use loam_server::{GridSetup, GuestRules, Host, LandSource, PlayerRequest, Storage};
use loam_sim::{ObjectSettings, ObjectType, Order, Spawn};
use loam_terrain::{FlatSettings, GeneratorSettings};

use crate::items;
use crate::steps::{join_each, split};
use crate::world::{self, TABLE, assert_sound};

const MAIN: GridId = GridId::MAIN;
const CAVERN: GridId = GridId(1);

const RELIABLE: u8 = 0;
const SIDE: u8 = 1;
const UNRELIABLE: u8 = 2;

/// The guest whose messages are the input, or who gets them.
const GUEST: PeerId = 2;
const BYSTANDER: PeerId = 3;
/// Begins a step in which a guest hears nothing, and makes one round's requests about items. A host's
/// verdicts are valid only after those.
const ROUND: u8 = u8::MAX;
/// The only reason for which a bystander may go.
const SENT_AWAY: &str = "The sample needs a guest who leaves.";

/// Checks that whatever one guest says, another stays in the game and ends up with the host's
/// blocks. The input is valid if its guest was not dropped.
pub fn check_host(bytes: &[u8]) -> bool {
    check_host_of(FuzzedGame::new(), bytes)
}

/// As [`check_host`], in a game with items.
pub fn check_item_host(bytes: &[u8]) -> bool {
    check_host_of(FuzzedGame::with_items(), bytes)
}

fn check_host_of(mut game: FuzzedGame, bytes: &[u8]) -> bool {
    game.host.handle_connect(GUEST, [2; 32], game.now);
    let mut is_mounted = false;
    for step in split(bytes) {
        game.tell_host(GUEST, step);
        game.step();
        is_mounted = is_mounted || give_mount(&mut game.host);
    }
    game.settle();
    !game.has_dropped_guest
}

/// Checks that a guest refuses a message, or holds only sound chunks after it. The input is valid
/// if the guest took it all and holds terrain.
pub fn check_guest(bytes: &[u8]) -> bool {
    let mut guest = Guest::new(GUEST);
    let has_taken_all = split(bytes).into_iter().all(|step| match *step {
        [ROUND, round] => {
            guest.admitted.iter_mut().for_each(|it| _ = items::ask(round.into(), it));
            guest.step();
            true
        }
        _ => guest.take(step).is_ok(),
    });
    let maps: Vec<_> =
        guest.admitted.iter().flat_map(|it| it.replicas()).map(|it| it.map()).collect();
    for map in &maps {
        for column in map.columns() {
            for layer in map.loaded_layers(column).iter() {
                assert_sound(map.chunk(column.chunk(layer)).expect("it is loaded"), map.table());
            }
        }
    }
    has_taken_all && maps.iter().any(|map| map.columns().next().is_some())
}

pub fn host_samples() -> Vec<Vec<u8>> {
    join_each(vec![record(FuzzedGame::new(), play).0])
}

pub fn guest_samples() -> Vec<Vec<u8>> {
    let (_, heard) = record(FuzzedGame::new(), play);
    join_each(vec![heard.into_iter().filter(|step| step[0] != ROUND).collect()])
}

pub fn item_host_samples() -> Vec<Vec<u8>> {
    join_each(vec![record(FuzzedGame::with_items(), items::play).0])
}

pub fn item_guest_samples() -> Vec<Vec<u8>> {
    join_each(vec![record(FuzzedGame::with_items(), items::play).1])
}

/// Checks a host as [`check_host`] does. The input is valid if its guest has shown a ticket, which
/// this host turns down.
pub fn check_ticket_host(bytes: &[u8]) -> bool {
    let is_ticket = |step: &&[u8]| match step {
        [RELIABLE, message @ ..] => matches!(ToHost::decode(message), Ok(ToHost::Ticket(_))),
        _ => false,
    };
    !check_host(bytes) && split(bytes).iter().any(is_ticket)
}

pub fn ticket_host_samples() -> Vec<Vec<u8>> {
    let messages = [ToHost::Ticket(vec![7; 40]), ToHost::Ticket(vec![8]), ToHost::Join("a".into())];
    join_each(vec![messages.map(|it| [vec![RELIABLE], it.encode()].concat()).into()])
}

/// Checks that a guest is sent on only within the limits. The input is valid if it is sent on.
pub fn check_transferred_guest(bytes: &[u8]) -> bool {
    let mut guest = Guest::new(GUEST);
    _ = split(bytes).into_iter().try_for_each(|step| guest.take(step));
    let transfer = guest.handshake.take_transfer().or_else(|| guest.admitted?.take_transfer());
    transfer.inspect(|transfer| assert!(transfer.is_valid())).is_some()
}

/// A guest that is sent on in place of being admitted, and one that is sent on after that.
pub fn transferred_guest_samples() -> Vec<Vec<u8>> {
    let (server, host) = ("mine".into(), "localhost".into());
    let transfer = ToGuest::Transfer(Transfer { server, host, port: 1, ticket: vec![7; 40] });
    let (_, heard) = record(FuzzedGame::new(), |_, _, _| {});
    let is_admission =
        |step: &Vec<u8>| matches!(ToGuest::decode(&step[1..]), Ok(ToGuest::Admitted(_)));
    let admitted = heard.iter().position(is_admission).expect("the guest is admitted");
    let ending = [[vec![RELIABLE], transfer.encode()].concat()];
    join_each([admitted, admitted + 1].map(|count| [&heard[..count], &ending].concat()).into())
}

/// What a guest says in a short `game`, and what it hears. `play` acts in each round.
fn record(
    mut game: FuzzedGame,
    play: fn(u32, &mut Host, &mut loam_client::Guest),
) -> (Vec<Vec<u8>>, Vec<Vec<u8>>) {
    let mut guest = Guest::new(GUEST);
    let (mut said, mut heard) = (Vec::new(), Vec::new());
    game.host.handle_connect(GUEST, [2; 32], game.now);
    for round in 0..40 {
        if let Some(guest) = &mut guest.admitted {
            play(round, &mut game.host, guest);
        }
        guest.step();
        heard.push(vec![ROUND, round as u8]);
        for step in game.step() {
            guest.take(&step).expect("the host is honest");
            heard.push(step);
        }
        for step in guest.outbox.drain(..) {
            game.tell_host(GUEST, &step);
            said.push(step);
        }
    }
    (said, heard)
}

/// Does one of each thing but those about items.
fn play(round: u32, host: &mut Host, guest: &mut loam_client::Guest) {
    match round {
        30 => {
            guest.request(MAIN, GridRequest::Want(vec![Area::around(Cell::ZERO, 0)]));
            for edit in world::edits() {
                host.edit(MAIN, &edit, HOST).expect("the edit is valid");
            }

            host.add_block_types(vec![BlockType::cube("new")]).expect("the name is free");
            host.grid_mut(MAIN).set_sky(Sky { daylight: 0.5, color: [0.25; 4] });
            host.peers.set_rights(GUEST, Rights::Player);
            host.announce("Hello").expect("it is short");
            host.peers.report_own_move(standing(HOST, 1), true);
            host.move_player(GUEST, MAIN, Position::default()).expect("the guest is in");
            guest.request(MAIN, GridRequest::DropTiles(vec![TilePos::of(Cell::ZERO, 2)]));
            guest.request(MAIN, GridRequest::WantTints(vec![TilePos::of(Cell::ZERO, 3)]));
            host.grid_mut(MAIN).set_object_settings(Some(ObjectSettings::default()));
            host.follow_players();
            let wave = Interaction { object: 1, action: "wave".into(), payload: Value::Int(2) };
            guest.request(MAIN, GridRequest::Interact(wave));
            guest.request(MAIN, GridRequest::Audit(ChunkPos::of(Cell::ZERO)));
            guest.report_move(standing(GUEST, 50), true);
            use TransferMode::{Reliable, Unreliable, UnreliableOrdered};
            for (channel, mode) in
                [(0, Reliable), (1, Reliable), (0, Unreliable), (2, UnreliableOrdered)]
            {
                let delivery = Delivery { channel, mode };
                let packet = |peer| Packet { peer, delivery, bytes: vec![peer as u8, 2, 3, 4] };
                guest.send_packet(packet(HOST));
                guest.send_packet(packet(BYSTANDER));
                host.peers.send_packet(packet(GUEST));
            }
        }
        33 => {
            let pose = Pose {
                position: Position { cell: Cell::X, ..Position::default() },
                ..Pose::default()
            };
            host.peers.report_own_move(Move { pose, ..standing(HOST, 2) }, true);
            let life = Order::Set("life".into(), Value::Int(9));
            host.grid_mut(MAIN)
                .simulation_mut()
                .objects_mut()
                .order(1, life)
                .expect("it is a player");
            give_mount(host);
            guest.request(CAVERN, GridRequest::Want(vec![Area::around(Cell::ZERO, 0)]));
            guest.sync(MAIN);
        }
        35 => {
            assert!(guest.replicas()[0].ride().is_some(), "the sample needs a rider");
            guest.dismount(MAIN);
            host.peers.kick(BYSTANDER, SENT_AWAY);
            host.move_player(HOST, CAVERN, Position::default()).expect("the cavern is open");
            host.peers.report_own_vanished(3);
            guest.report_vanished(60);
        }
        38 => host.close_grid(CAVERN),
        _ => {}
    }
}

/// Has [`GUEST`] ride a cart, if it has a player. Returns whether it does.
fn give_mount(host: &mut Host) -> bool {
    let types = [("cart".into(), ObjectType { speed: 12.0, ..ObjectType::default() })].into();
    host.grid_mut(MAIN)
        .set_object_settings(Some(ObjectSettings { types, ..ObjectSettings::default() }));
    let position = Position { cell: Cell::Y * 12, ..Position::default() };
    let spawn = Spawn { type_name: "cart".into(), position, properties: Vec::new(), parent: None };
    let simulation = host.grid_mut(MAIN).simulation_mut();
    let known =
        simulation.objects().population().iter().find(|it| it.facts.peer.is_none()).cloned();
    let cart =
        known.unwrap_or_else(|| simulation.objects_mut().spawn(spawn).expect("there is room"));
    host.mount(MAIN, cart.id, GUEST).is_ok()
}

/// A host of two low, flat worlds, and an honest guest.
struct FuzzedGame {
    now: Duration,
    pool: Pool,
    host: Host,
    bystander: Guest,
    has_dropped_guest: bool,
}

impl FuzzedGame {
    fn new() -> Self {
        let bounds = WorldBounds::new(-16, 15).expect("it is a range");
        let generator = GeneratorSettings::Flat(FlatSettings::default()).build(0, bounds, &TABLE);
        let source = LandSource {
            generator: generator.expect("stone is known"),
            is_scripted: false,
            biomes: None,
            level: None,
        };
        let (now, pool) = (Duration::ZERO, Pool::inline());
        let setup = |number, name: &str| GridSetup {
            number,
            name: name.into(),
            seed: 0,
            bounds,
            source: source.clone(),
            save: None,
        };
        let mut host = Host::new(setup(0, "main"), TABLE.clone(), Storage::default(), pool.clone());
        host.add_grid(setup(1, "cavern"));
        host.peers.set_rules(GuestRules {
            rights: Rights::Builder,
            reach: 64.0,
            max_speed: 8.0,
            ..GuestRules::default()
        });
        host.handle_connect(BYSTANDER, [3; 32], now);
        Self { now, pool, host, bystander: Guest::new(BYSTANDER), has_dropped_guest: false }
    }

    fn with_items() -> Self {
        let mut game = Self::new();
        items::furnish(&mut game.host);
        game
    }

    fn tell_host(&mut self, peer: PeerId, step: &[u8]) {
        let (route, message) = read_step::<ToHost, Multicast>(step);
        self.host.handle_message(peer, message, route, self.now);
    }

    /// Runs a frame, and gives what the host sends to [`GUEST`].
    fn step(&mut self) -> Vec<Vec<u8>> {
        self.now += Duration::from_millis(10);
        for step in std::mem::take(&mut self.bystander.outbox) {
            self.tell_host(BYSTANDER, &step);
        }
        while let Some(request) = self.host.next_request() {
            match request {
                PlayerRequest::Edit(request) => {
                    // Some are refused, so that guests take them back.
                    let is_allowed =
                        self.host.describe(&request).edit.block() != Some(world::block("dirt"));
                    _ = self.host.decide(request, is_allowed);
                }
                PlayerRequest::Items(request, change) => {
                    _ = self
                        .host
                        .decide_items(&request, change.record.count != items::REFUSED_COUNT)
                }
            }
        }
        while self.host.poll_notice().is_some() {}
        self.host.step(self.now, |_| 0);
        self.pool.run_seeded(self.now.as_millis() as u64);

        let mut to_guest = Vec::new();
        for (peer, outgoing) in self.host.peers.drain_outgoing() {
            match (peer, step_of(outgoing)) {
                (GUEST, Ok(step)) => to_guest.push(step),
                (GUEST, Err(_)) => self.has_dropped_guest = true,
                (_, Err(reason)) if reason == SENT_AWAY => {}
                (_, step) => {
                    step.and_then(|step| self.bystander.take(&step)).expect("a bystander stays")
                }
            }
        }
        to_guest
    }

    /// Runs until the bystander holds what the host does.
    fn settle(&mut self) {
        let cells = CellBox::new(Cell::splat(-4), Cell::splat(4));
        let is_settled = (0..1000).any(|_| {
            self.step();
            let seen =
                self.bystander.admitted.as_ref().and_then(|it| it.replicas()[0].map().hash(cells));
            seen.is_some() && seen == self.host.grids()[0].map().hash(cells)
        });
        assert!(is_settled, "a bystander does not get the host's blocks");
    }
}

/// A guest that asks for one thing of each kind as soon as it is admitted.
struct Guest {
    handshake: Handshake,
    admitted: Option<loam_client::Guest>,
    now: Duration,
    outbox: Vec<Vec<u8>>,
}

impl Guest {
    fn new(peer: PeerId) -> Self {
        let handshake = Handshake::new(peer, "guest".into(), [1; 32], Some(TABLE.clone()));
        Self { handshake, admitted: None, now: Duration::ZERO, outbox: Vec::new() }
    }

    fn take(&mut self, step: &[u8]) -> Result<(), String> {
        let (route, message) = read_step::<ToGuest, Packet>(step);
        let outcome = match (&mut self.admitted, route) {
            (Some(guest), Route::Main) => guest.handle_message(message),
            (Some(guest), Route::Side) => guest.handle_side_message(message),
            (Some(guest), Route::Unreliable) => guest.handle_unreliable(message),
            (None, Route::Main) => return self.take_in_handshake(message),
            (None, Route::Side) => self.handshake.handle_side_message(message),
            (None, Route::Unreliable) => Ok(()),
        };
        self.step();
        outcome.map_err(|error| error.to_string())
    }

    fn take_in_handshake(&mut self, message: &[u8]) -> Result<(), String> {
        let reply = self.handshake.handle_message(message).map_err(|error| error.to_string())?;
        self.outbox.extend(reply.map(Outgoing::Reliable).into_iter().flat_map(step_of));
        self.admitted = self.handshake.take_guest();
        if let Some(guest) = &mut self.admitted {
            guest.request(
                MAIN,
                GridRequest::Want(vec![Area::around(Cell::ZERO, 0).with_neighbors()]),
            );
            for edit in &world::edits()[..7] {
                // The host's world may have no such place or block.
                guest.edit(MAIN, edit).ok();
            }
            guest.rewind(MAIN, Rewind::Undo).ok();
            if guest.peer() == GUEST {
                guest.request(MAIN, GridRequest::WantTiles(vec![TilePos::of(Cell::ZERO, 1)]));
            }
            // The host's table may be full.
            guest.add_colors(&["#010203".into()]).ok();
            guest.sync(MAIN);
            guest.report_move(standing(guest.peer(), 1), true);
        }
        self.step();
        Ok(())
    }

    fn step(&mut self) {
        let Some(guest) = &mut self.admitted else { return };
        self.now += Duration::from_millis(200);
        guest.settle();
        guest.step(self.now, 0);
        self.outbox.extend(guest.drain_outgoing().flat_map(step_of));
    }
}

fn standing(peer: PeerId, time_ms: u64) -> Move {
    Move { peer, time_ms, placements: 0, grid: MAIN, pose: Pose::default() }
}

/// An outgoing message as a step. The error is the reason for a disconnection.
fn step_of(outgoing: Outgoing) -> Result<Vec<u8>, String> {
    match outgoing {
        Outgoing::Reliable(message) => Ok([vec![RELIABLE], message].concat()),
        Outgoing::Shared(message) => Ok([&[RELIABLE], &*message].concat()),
        Outgoing::Side(_, message) => Ok([vec![SIDE], message].concat()),
        Outgoing::Unreliable { bytes, .. } => Ok([vec![UNRELIABLE], bytes].concat()),
        Outgoing::Disconnect(reason) => Err(reason),
    }
}

/// Gives the route and the message, which must survive a round trip if it decodes.
fn read_step<Main: Message, Side: Message>(step: &[u8]) -> (Route, &[u8]) {
    let (&way, message) = step.split_first().unwrap_or((&RELIABLE, &[]));
    let (route, assert_round_trip): (_, fn(&[u8])) = match way {
        RELIABLE => (Route::Main, assert_round_trip::<Main>),
        SIDE => (Route::Side, assert_round_trip::<Side>),
        _ => (Route::Unreliable, assert_round_trip::<Unreliable>),
    };
    assert_round_trip(message);
    (route, message)
}

/// Checks that a message survives being encoded again. Bytes are compared, since a NaN does not
/// equal itself.
fn assert_round_trip<M: Message>(bytes: &[u8]) {
    if let Ok(encoded) = M::decode(bytes).map(|message| message.encode()) {
        assert_eq!(M::decode(&encoded).map(|message| message.encode()), Ok(encoded));
    }
}
