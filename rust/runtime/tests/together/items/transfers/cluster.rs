//! Three servers with real saves, and one player who goes among them.

use std::path::PathBuf;
use std::time::Duration;

use loam_items::{Owner, stored};
use loam_jobs::Pool;
use loam_link::{Faults, FaultyNetwork, GuestConfig, HostConfig};
use loam_map::Value;
use loam_protocol::{PeerId, Pose, Transfer};
use loam_runtime::{Event, Game, JoinProgress, Joining, Parting};
use loam_server::{Host, TransferSettings};
use loam_store::SaveFile;
use tempfile::TempDir;

use crate::common::TestGame;
use crate::items::{open, rules};
use crate::party::FRAME;

/// A server's port is its index plus 1.
pub const NAMES: [&str; 3] = ["lobby", "mine", "farm"];
pub const SECRET: &str = "sixteen bytes or more";

pub struct Server {
    /// While there is one, no commit gets to the disk.
    stall: Option<SaveFile>,
    pub game: TestGame,
    pub network: FaultyNetwork,
    pub path: PathBuf,
}

pub enum Player {
    /// With why it is in no game.
    Out(String),
    Joining(usize, Box<Joining>),
    In(usize, Box<TestGame>),
}

pub struct Cluster {
    pub player: Player,
    pub identity: GuestConfig,
    /// Every ticket that the player was ever given.
    pub tickets: Vec<Transfer>,
    pub servers: Vec<Server>,
    faults: Faults,
    pool: Pool,
    now: Duration,
    folder: TempDir,
    starts: u64,
}

pub fn settings(name: &str, secret: &str) -> Option<TransferSettings> {
    let entry = |(name, port): (&str, u16)| (name.into(), format!("test:{port}").parse().unwrap());
    Some(TransferSettings::new(name, secret, NAMES.into_iter().zip(1..).map(entry)).unwrap())
}

impl Cluster {
    pub fn new(seed: u64, faults: Faults) -> Self {
        let mut this = Self {
            player: Player::Out(String::new()),
            identity: GuestConfig::default(),
            tickets: Vec::new(),
            servers: Vec::new(),
            faults,
            pool: Pool::inline(),
            now: Duration::ZERO,
            folder: TempDir::new().unwrap(),
            starts: seed << 32,
        };
        for (index, name) in NAMES.into_iter().enumerate() {
            let server = this.start(index, this.folder.path().join(name));
            this.servers.push(server);
        }
        this
    }

    pub fn key(&self) -> String {
        self.identity.key.public_key().to_string()
    }

    pub fn host(&mut self, index: usize) -> &mut Host {
        self.servers[index].game.host()
    }

    /// The server that the player is on, and its number there.
    pub fn place(&self) -> (usize, PeerId) {
        match &self.player {
            Player::In(index, game) => (*index, game.game.peer()),
            Player::Out(why) => panic!("the player is out: {why}"),
            Player::Joining(..) => panic!("the player is still joining"),
        }
    }

    /// The player's data on a server.
    pub fn data(&mut self, index: usize) -> Value {
        let key = self.key();
        stored::value_of(self.host(index).storage.player_data(&key))
    }

    /// How many of `item` each server has for the player.
    pub fn counts(&mut self, item: &str) -> [u64; 3] {
        [0, 1, 2]
            .map(|it| rules().player_inventory(Owner::Player(2), &self.data(it), 0).count(item))
    }

    pub fn stall_disk(&mut self, index: usize) {
        let server = &mut self.servers[index];
        server.stall.get_or_insert_with(|| SaveFile::open_to_read(&server.path).unwrap());
    }

    pub fn free_disks(&mut self) {
        self.servers.iter_mut().for_each(|server| server.stall = None);
    }

    /// Starts a server again from what is on its disk at this moment.
    pub fn crash(&mut self, index: usize) {
        self.stall_disk(index);
        let path = self.folder.path().join(self.starts.to_string());
        std::fs::copy(&self.servers[index].path, &path).unwrap();
        self.servers[index] = self.start(index, path);
        if matches!(self.player, Player::In(at, _) | Player::Joining(at, _) if at == index) {
            self.player = Player::Out("its server crashed".into());
        }
    }

    pub fn join(&mut self, index: usize, ticket: Vec<u8>) {
        self.player = Player::Out(String::new());
        let link = Box::new(self.servers[index].network.join(self.identity.clone()));
        let joining = Joining::new(link, "Ada".into(), None, self.pool.clone());
        self.player = Player::Joining(index, joining.with_ticket(ticket));
    }

    /// Joins a server, and follows wherever that leads. Gives where the player ends up, or why it is out.
    pub fn enter(&mut self, index: usize, ticket: Vec<u8>) -> Result<usize, String> {
        self.join(index, ticket);
        self.settle()
    }

    pub fn start_transfer(&mut self, to: usize) {
        let (from, peer) = self.place();
        self.host(from).transfer_player(peer, NAMES[to]).unwrap();
    }

    /// As [`Self::enter`], for a player whom its server hands on.
    pub fn transfer(&mut self, to: usize) -> Result<usize, String> {
        self.start_transfer(to);
        self.run_while(|player| matches!(player, Player::In(..)));
        self.settle()
    }

    pub fn settle(&mut self) -> Result<usize, String> {
        self.run_while(|player| matches!(player, Player::Joining(..)));
        if let Player::Out(why) = &self.player { Err(why.clone()) } else { Ok(self.place().0) }
    }

    pub fn run_while(&mut self, goes_on: impl Fn(&Player) -> bool) {
        let start = self.now;
        while goes_on(&self.player) {
            assert!(self.now < start + Duration::from_secs(60), "the player gets nowhere");
            self.frame();
        }
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.frame());
    }

    pub fn frame(&mut self) {
        self.now += FRAME;
        self.pool.run_seeded(self.now.as_millis() as u64);
        for server in &mut self.servers {
            server.network.advance(FRAME);
            server.game.frame(self.now);
            // So that a seed decides the frame in which a commit ends.
            while server.stall.is_none() && server.game.host().storage.is_saving() {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
        match std::mem::replace(&mut self.player, Player::Out(String::new())) {
            Player::Joining(index, joining) => match joining.step() {
                JoinProgress::Waiting(still) => self.player = Player::Joining(index, still),
                JoinProgress::Joined(game, _) => {
                    self.player = Player::In(index, Box::new(TestGame::new(*game)));
                }
                JoinProgress::Failed(parting) => self.part(parting),
            },
            Player::In(index, mut game) => {
                game.game.report_pose(Some(Pose::default()), self.now);
                game.frame(self.now);
                match game.events.pop_if(|event| matches!(event, Event::Disconnected(_))) {
                    Some(Event::Disconnected(parting)) => self.part(parting),
                    _ => self.player = Player::In(index, game),
                }
            }
            out => self.player = out,
        }
    }

    fn part(&mut self, parting: Parting) {
        self.player = Player::Out(parting.to_string());
        if let Parting::Transferred(transfer) = parting {
            self.join(usize::from(transfer.port) - 1, transfer.ticket.clone());
            self.tickets.push(transfer);
        }
    }

    fn start(&mut self, index: usize, path: PathBuf) -> Server {
        self.starts += 1;
        let mut host = open(Some(&path), &self.pool);
        host.set_transfers(settings(NAMES[index], SECRET)).unwrap();
        host.save_and_wait().unwrap();
        let network = FaultyNetwork::new(self.starts, self.faults);
        let mut game = TestGame::new(Game::new(host));
        game.game.start_hosting(Box::new(network.host(HostConfig::default())));
        Server { stall: None, game, network, path }
    }
}
