//! How fast the link streams, and how many guests a server carries.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use loam_link::{Event, Faults, FaultyNetwork, GuestConfig, HostConfig, Transport};
use serde_json::Value;

use crate::report::{note, row};

const GUESTS: u32 = 200;
const PLAY_SECONDS: u32 = 30;

pub fn run() {
    stream();
    guests();
}

/// In virtual time, so it measures the protocol and not the machine.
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
    let rate = received as f64 / 1e6 / f64::from(SECONDS);
    row("Stream at 100 ms and 2% loss", &format!("{rate:.1} MB/s"), "", "");
}

/// `loam serve` and `loam bots` as two processes on loopback, so that each has its own CPU time.
fn guests() {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    let loam = |arguments: String| {
        let program =
            std::env::current_exe().expect("this program has a path").with_file_name("loam");
        let mut command = Command::new(program);
        command.current_dir(&folder).args(arguments.split(' ')).env_remove("LOAM_PASSWORD");
        command.stdout(Stdio::piped()).spawn().expect("`loam` is built beside this program")
    };
    let checks = "--guest-reach 12 --guest-max-speed 12 --report-interval 5";
    let mut server = loam(format!("serve w.loam --port 0 --max-guests {GUESTS} {checks}"));
    let mut log =
        BufReader::new(server.stdout.take().expect("it is piped")).lines().map_while(Result::ok);
    let first = log.next().expect("the server starts");
    let port = first.rsplit(' ').next().expect("its first line ends in its port");
    let bots =
        loam(format!("bots 127.0.0.1:{port} --count {GUESTS} --seconds {PLAY_SECONDS} --json"));
    let log = thread::spawn(|| log.collect::<Vec<_>>());
    let bots = bots.wait_with_output();
    server.kill().and_then(|()| server.wait()).expect("the server was running");

    let bots = bots.expect("the bots ran");
    assert!(bots.status.success(), "the bots failed");
    let found: Value = serde_json::from_slice(&bots.stdout).expect("they print JSON");
    let number = |pointer| found.pointer(pointer).and_then(Value::as_f64).expect("it is counted");
    assert!(number("/edits") >= 0.95 * f64::from(GUESTS * PLAY_SECONDS * 2), "{found}");
    let p99 = format!("{:.0} ms", number("/edit_delay_ms/p99"));
    row(&format!("Edit confirmed among {GUESTS} guests, p99"), &p99, "", "");
    note(&format!(
        "all had their terrain in {:.0} s; {} edits, {} refused; {} moves put back; {} chunks checked",
        number("/loading_seconds"),
        number("/edits"),
        number("/refused_edits"),
        number("/corrections"),
        number("/checked_chunks"),
    ));
    let log = log.join().expect("reading a log does not panic");
    let full = format!("load: {GUESTS} guests");
    let last = log.iter().rev().find_map(|line| line.split_once(&full));
    note(&format!("the host alone, in the last 5 s{}", last.expect("it reports its load").1));
}
