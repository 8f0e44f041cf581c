//! What is printed at each level. A process has one subscriber, so each run is a process.

use std::process::Command;
use std::{env, thread};

use loam_logging::Line;

fn print(Line { metadata, source, text }: Line) {
    println!("> {} {source}: {text}", metadata.level());
    if text == "outer" {
        tracing::error!(target: "Logger", "inner");
    }
}

#[test]
#[ignore = "the other tests run it"]
fn log_some_of_everything() {
    loam_logging::install(print);
    let _frame = tracing::debug_span!(target: "Loam", "frame").entered();
    tracing::debug_span!(target: "Loam", "tick", number = 7).in_scope(|| {
        tracing::error!(target: "LoamWorld", "outer");
        tracing::trace!("too fine");
    });
    tracing::warn!(source = "LoamWorld.paste", cells = 3, "{} large", "too");
    thread::spawn(|| tracing::info!(target: "Luau", "from a thread")).join().unwrap();
}

fn lines_at(level: &str) -> Vec<String> {
    let mut test = Command::new(env::current_exe().unwrap());
    let output = test.args(["--ignored", "--nocapture"]).env("LOAM_LOG", level).output().unwrap();
    assert!(output.status.success());
    let said = String::from_utf8(output.stdout).unwrap();
    said.lines().filter_map(|line| Some(line.split_once("> ")?.1.to_owned())).collect()
}

const EVENTS: [&str; 4] = [
    "ERROR LoamWorld: outer",
    "ERROR Logger: inner",
    "WARN LoamWorld.paste: too large cells=3",
    "INFO Luau: from a thread",
];

#[test]
fn events_are_printed_even_from_within_the_printer_and_spans_are_not() {
    assert_eq!(lines_at(""), EVENTS);
}

#[test]
fn at_debug_each_span_is_printed_with_its_path_and_its_time() {
    let (spans, events): (Vec<_>, Vec<_>) =
        lines_at("debug").into_iter().partition(|line| line.starts_with("DEBUG"));
    assert_eq!(events, EVENTS);
    let (paths, times): (Vec<_>, Vec<_>) =
        spans.iter().map(|line| line.split_once(" took ").unwrap()).unzip();
    assert_eq!(paths, ["DEBUG Loam: frame/tick{number=7}", "DEBUG Loam: frame"]);
    assert!(times.iter().all(|time| time.starts_with(char::is_numeric) && time.ends_with('s')));
}

#[test]
fn an_unknown_level_is_warned_of_and_hides_nothing() {
    let lines = lines_at("verbose");
    assert!(lines[0].starts_with(r#"WARN Loam: LOAM_LOG is "verbose""#), "{lines:?}");
    assert_eq!(lines[1..], EVENTS);
}
