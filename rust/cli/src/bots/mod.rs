//! `loam bots`.

mod socket;

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use loam_bots::{Bot, BotPhase, Tally};
use loam_jobs::Pool;
use loam_link::{CarriedLink, GuestConfig};
use loam_runtime::{JoinProgress, Joining};

use socket::Socket;

/// The bots take turns in this many groups, so that their strides are spread over time.
const GROUPS: u32 = 10;
/// How long the server is given to send every view, and to answer the last edits.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(clap::Args)]
pub struct BotsOptions {
    /// The server, such as 127.0.0.1:24680
    #[arg(value_name = "ADDR:PORT", value_parser = parse_server)]
    server: SocketAddr,
    /// How many guests
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u32).range(1..=4096))]
    count: u32,
    /// How long they walk and dig, once all of them have their terrain
    #[arg(long, default_value_t = 30)]
    seconds: u32,
    /// The side of the square round the origin that they start in
    #[arg(long, value_name = "CELLS", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    spread: u32,
    /// How far each sees
    #[arg(long, value_name = "CELLS", default_value_t = 128)]
    view_distance: u32,
    /// The server's password
    #[arg(long, env = "LOAM_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Prints JSON, for programs
    #[arg(long)]
    json: bool,
}

pub fn run(options: &BotsOptions) -> anyhow::Result<()> {
    let mut swarm = Swarm::new();
    swarm.join(options)?;
    swarm.run_until(BotPhase::Loading, Bot::has_view).context("waiting for terrain")?;
    swarm.tally.loading_time = swarm.start.elapsed();

    let end = swarm.start.elapsed() + Duration::from_secs(options.seconds.into());
    while swarm.start.elapsed() < end {
        swarm.step(BotPhase::Playing)?;
    }
    swarm.run_until(BotPhase::Finishing, Bot::is_done).context("waiting for the last answers")?;

    swarm.tally.print(options.count, options.json);
    let wrong = &swarm.tally.wrong_chunks;
    ensure!(
        wrong.is_empty(),
        "{} checks found other blocks than the server's, first in {}",
        wrong.len(),
        wrong[0]
    );
    Ok(())
}

struct Swarm {
    bots: Vec<Bot>,
    tally: Tally,
    start: Instant,
    /// The group that is next to take a stride, and when.
    turn: (u32, Duration),
}

impl Swarm {
    fn new() -> Self {
        let (bots, tally, turn) = Default::default();
        Self { bots, tally, start: Instant::now(), turn }
    }

    fn join(&mut self, options: &BotsOptions) -> anyhow::Result<()> {
        // A bot makes no light and no meshes, so it has no work for a pool.
        let pool = Pool::inline();
        for number in 1..=options.count {
            let password = options.password.clone().unwrap_or_default();
            let config = GuestConfig { password, ..Default::default() };
            let socket = Socket::towards(options.server);
            let link = CarriedLink::join(
                socket.with_context(|| format!("bot {number} has no socket"))?,
                &config,
            );
            let name = format!("Bot {number}");
            let mut joining = Joining::new(Box::new(link), name, None, pool.clone());
            let game = loop {
                match joining.step() {
                    JoinProgress::Waiting(still) => joining = still,
                    JoinProgress::Joined(game, _) => break *game,
                    JoinProgress::Failed(why) => {
                        bail!("bot {number} cannot join: {:?}", why.to_string())
                    }
                }
                self.step(BotPhase::Loading)?;
            };
            self.bots.push(Bot::new(game, number.into(), options.spread, options.view_distance));
        }
        Ok(())
    }

    fn run_until(&mut self, phase: BotPhase, is_over: fn(&Bot) -> bool) -> anyhow::Result<()> {
        let deadline = Instant::now() + PATIENCE;
        while !self.bots.iter().all(is_over) {
            ensure!(Instant::now() < deadline, "the server took over {PATIENCE:?}");
            self.step(phase)?;
        }
        Ok(())
    }

    /// Has one group take its stride. As a game does with its frames, a bot takes in what has arrived
    /// only then, unless it waits for its terrain or an answer.
    fn step(&mut self, phase: BotPhase) -> anyhow::Result<()> {
        let (group, due) = self.turn;
        std::thread::sleep(due.saturating_sub(self.start.elapsed()));
        // Strides that are late are made up for, but not for ever.
        let due = due.max(self.start.elapsed().saturating_sub(Bot::STRIDE));
        self.turn = ((group + 1) % GROUPS, due + Bot::STRIDE / GROUPS);
        for (index, bot) in (0..).zip(&mut self.bots) {
            let has_turn = index % GROUPS == group;
            if has_turn || bot.is_waiting() {
                let outcome =
                    bot.step(has_turn.then_some(phase), self.start.elapsed(), &mut self.tally);
                outcome.with_context(|| format!("bot {}", index + 1))?;
            }
        }
        Ok(())
    }
}

/// Finds a server's address. It takes IPv4 first, which is what `loam serve` listens on unless told.
fn parse_server(text: &str) -> Result<SocketAddr, String> {
    let found = text.to_socket_addrs().map_err(|error| {
        format!("{error}: give an address and a port, as in 127.0.0.1:24680 or [::1]:24680")
    })?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "that name has no address".into())
}
