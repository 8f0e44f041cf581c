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
/// The side of the square that guests start in. In a crowd they all hold the same terrain.
pub const SPREAD_CELLS: u32 = 1000;
const CROWD_CELLS: u32 = 50;

pub fn run() {
    stream();
    [20, 100, 200, 400].into_iter().for_each(|count| _ = guests(count, SPREAD_CELLS));
    let [few, many] = [20, 200].map(|count| guests(count, CROWD_CELLS));
    if let Some((few, many)) = few.zip(many) {
        cost("The host's memory for a guest", (many - few) as f64 / 180.0, "MiB", None);
    }
}

/// Measures more guests than two cores carry, host and bots together. None may be dropped, or be sent a
/// wrong chunk.
pub fn overload() {
    for count in [600, 800] {
        let folder = tempfile::tempdir().expect("a temporary folder can be made");
        let game = BotGame::play(folder.path(), [count, SPREAD_CELLS], PLAY_SECONDS, 5, || {});
        cost(
            &format!("Edit confirmed among {count} guests, p99"),
            game.number("/edit_delay_ms/p99"),
            "ms",
            None,
        );
        note(&format!(
            "the bots had time for {:.0}% of their edits, and walked {:.1} cells a second",
            game.share_of_edits * 100.0,
            game.number("/cells_walked") / f64::from(count * PLAY_SECONDS)
        ));
        game.loads.iter().for_each(|load| note(&describe(load)));
    }
}

/// A report of the host's, with its memory.
pub fn describe((load, memory): &(String, Option<u64>)) -> String {
    format!("{} MiB in memory{load}", memory.map_or("?".into(), |it| it.to_string()))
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

/// Gives the host's memory in MiB.
fn guests(count: u32, spread: u32) -> Option<u64> {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let game = BotGame::play(folder.path(), [count, spread], PLAY_SECONDS, 5, || {});
    assert!(game.share_of_edits >= 0.95, "{}", game.found);
    let number = |pointer| game.number(pointer);
    cost(
        &format!("Edit confirmed among {count} guests in {spread} x {spread} cells, p99"),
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
    // The very last report may reach into the time when the bots have stopped.
    let (load, memory) = game.loads.iter().nth_back(1).expect("it reports its load");
    note(&format!("the host alone, over 5 s{load}"));
    *memory
}

/// What the bots found, and the server's reports of its load while all of them were there, each with
/// its memory in MiB.
pub struct BotGame {
    found: Value,
    /// How many of their edits the bots had the time to make.
    pub share_of_edits: f64,
    pub loads: Vec<(String, Option<u64>)>,
}

impl BotGame {
    /// Runs `loam serve` on `w.loam` in `folder`, and `loam bots`, as two processes on loopback, so
    /// that each has its own CPU time. `watch` is called at each of those reports.
    pub fn play(
        folder: &Path,
        [guests, spread]: [u32; 2],
        seconds: u32,
        interval: u32,
        mut watch: impl FnMut() + Send + 'static,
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
        let bots = loam(format!(
            "bots 127.0.0.1:{port} --count {guests} --spread {spread} --seconds {seconds} --json"
        ));
        let (id, full) = (server.id(), format!("load: {guests} guests"));
        let loads = thread::spawn(move || {
            let log = log.inspect(|line| {
                assert!(!line.contains("failed") && !line.contains("a bug"), "{line}")
            });
            log.filter_map(|line| Some(line.split_once(&full)?.1.to_owned()))
                .map(|load| (load, resident_mib(id)))
                .inspect(|_| watch())
                .collect()
        });
        let bots = bots.wait_with_output();
        server.kill().and_then(|()| server.wait()).expect("the server was running");

        let bots = bots.expect("the bots ran");
        assert!(bots.status.success(), "the bots failed");
        let found: Value = serde_json::from_slice(&bots.stdout).expect("they print JSON");
        let share_of_edits =
            found["edits"].as_f64().expect("they are counted") / f64::from(guests * seconds * 2);
        Self { found, share_of_edits, loads: loads.join().expect("the server logged no fault") }
    }

    pub fn number(&self, pointer: &str) -> f64 {
        self.found.pointer(pointer).and_then(Value::as_f64).expect("it is counted")
    }
}

/// The memory that a process holds. `None` except on Linux.
fn resident_mib(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<u64>().ok()? >> 10)
}
