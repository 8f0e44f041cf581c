//! How fast the link streams, and how many guests a server carries.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use loam_link::{Event, Faults, FaultyNetwork, GuestConfig, HostConfig, Transport};
use serde_json::Value;

use crate::report::{cost, note, rate};

const PLAY_SECONDS: u32 = 30;

pub fn run() {
    stream();
    [200, 20].into_iter().for_each(guests);
}

/// Measures a stream's rate in virtual time, and so the protocol and not the machine.
fn stream() {
    const SECONDS: u32 = 20;
    const MESSAGE: [u8; 12_000] = [7; _];
    let faults = Faults { loss: 0.02, latency: Duration::from_millis(50), ..Faults::default() };
    let network = FaultyNetwork::new(1, faults);
    let mut host = network.host(HostConfig::default());
    let mut guest = network.join(GuestConfig::default());
    network.advance(Duration::from_secs(2));
    let Some(Event::Connected { peer, .. }) = host.poll() else { panic!("the guest is not in") };
    let mut received = 0;
    for _ in 0..SECONDS * 100 {
        while host.backlog_bytes(peer) < 200_000 {
            host.send(peer, &MESSAGE);
        }
        network.advance(Duration::from_millis(10));
        let is_whole =
            |event: &Event| matches!(event, Event::Message { bytes, .. } if *bytes == MESSAGE);
        received += std::iter::from_fn(|| guest.poll()).filter(is_whole).count() * MESSAGE.len();
    }
    rate("Stream at 100 ms and 2% loss", received as f64 / 1e6 / f64::from(SECONDS), "MB/s", None);
}

fn guests(count: u32) {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let game = BotGame::play(folder.path(), count, PLAY_SECONDS, 5, |_| {});
    let number = |pointer| game.number(pointer);
    cost(
        &format!("Edit confirmed among {count} guests, p99"),
        number("/edit_delay_ms/p99"),
        "ms",
        None,
    );
    note(&format!(
        "all had their terrain in {:.0} s; {} edits, {} refused; {} moves put back; {} chunks checked",
        number("/loading_seconds"),
        number("/edits"),
        number("/refused_edits"),
        number("/corrections"),
        number("/checked_chunks"),
    ));
    note(&format!(
        "the host alone, in the last 5 s{}",
        game.loads.last().expect("it reports its load")
    ));
}

/// What the bots found, and the server's reports of its load while all of them were there.
pub struct BotGame {
    found: Value,
    pub loads: Vec<String>,
}

impl BotGame {
    /// Runs `loam serve` on `w.loam` in `folder`, and `loam bots`, as two processes on loopback, so
    /// that each has its own CPU time. `watch` is given the server's process id at each of those
    /// reports.
    pub fn play(
        folder: &Path,
        guests: u32,
        seconds: u32,
        interval: u32,
        mut watch: impl FnMut(u32) + Send + 'static,
    ) -> Self {
        let loam = |arguments: String| {
            let program =
                std::env::current_exe().expect("this program has a path").with_file_name("loam");
            let mut command = Command::new(program);
            command.current_dir(folder).args(arguments.split(' ')).env_remove("LOAM_PASSWORD");
            command.stdout(Stdio::piped()).spawn().expect("`loam` is built beside this program")
        };
        let checks = format!("--guest-reach 12 --guest-max-speed 12 --report-interval {interval}");
        let mut server = loam(format!("serve w.loam --port 0 --max-guests {guests} {checks}"));
        let mut log = BufReader::new(server.stdout.take().expect("it is piped"))
            .lines()
            .map_while(Result::ok);
        let first = log.next().expect("the server starts");
        let port = first.rsplit(' ').next().expect("its first line ends in its port");
        let bots =
            loam(format!("bots 127.0.0.1:{port} --count {guests} --seconds {seconds} --json"));
        let (id, full) = (server.id(), format!("load: {guests} guests"));
        let loads = thread::spawn(move || {
            let log = log.inspect(|line| {
                assert!(!line.contains("failed") && !line.contains("a bug"), "{line}")
            });
            log.filter_map(|line| Some(line.split_once(&full)?.1.to_owned()))
                .inspect(|_| watch(id))
                .collect()
        });
        let bots = bots.wait_with_output();
        server.kill().and_then(|()| server.wait()).expect("the server was running");

        let bots = bots.expect("the bots ran");
        assert!(bots.status.success(), "the bots failed");
        let found = serde_json::from_slice(&bots.stdout).expect("they print JSON");
        let game = Self { found, loads: loads.join().expect("the server logged no fault") };
        assert!(game.number("/edits") >= 0.95 * f64::from(guests * seconds * 2), "{}", game.found);
        game
    }

    pub fn number(&self, pointer: &str) -> f64 {
        self.found.pointer(pointer).and_then(Value::as_f64).expect("it is counted")
    }
}
