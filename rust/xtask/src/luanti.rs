//! Measures Luanti's server, by running the game in `rust/bench/luanti` with no client.

use std::net::{Ipv4Addr, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value};

use crate::process::{self, Echo, ExitKind};
use crate::workspace::Repository;
use crate::{files, setup};

const GAME: &str = "rust/bench/luanti";
const TIME_LIMIT: Duration = Duration::from_mins(5);

/// The game's stages, in a list for each new world. A server can generate or load a landscape only
/// once, so the best of three takes three worlds.
const WORLDS: [&[&str]; 4] =
    [&["generate", "load"], &["generate", "load"], &["generate", "load"], &["empty"]];

type Figures = Map<String, Value>;

/// Gives the path of a JSON object that holds Luanti's best figures and its `version`.
pub fn measure(workspace: &Repository) -> Result<PathBuf> {
    let server = setup::luanti_server()?;
    let (game, home) = (workspace.root.join(GAME), workspace.target.join("luanti"));
    let mut best = Figures::new();
    eprintln!("Measuring Luanti, which takes about a minute");
    for stages in WORLDS {
        files::remove_folder(&home)?;
        create_world(&home.join("world"), &game)?;
        for stage in stages {
            let figures = run_stage(&server, &home, stage);
            keep_best(&mut best, figures.with_context(|| format!("Luanti failed at `{stage}`"))?);
        }
    }
    files::remove_folder(&home)?;
    let file = workspace.target.join("luanti.json");
    files::write(&file, &serde_json::to_string_pretty(&best)?)?;
    Ok(file)
}

fn create_world(world: &Path, game: &Path) -> Result<()> {
    files::copy_all(game, &world.join("game"))?;
    // Without this file, Luanti ignores the world's own game and starts its default one.
    let backends = ["backend", "auth_backend", "player_backend", "mod_storage_backend"];
    let backends = backends.map(|name| format!("{name} = sqlite3\n")).concat();
    files::write(&world.join("world.mt"), &format!("gameid = bench\n{backends}"))
}

fn run_stage(server: &Path, home: &Path, stage: &str) -> Result<Figures> {
    let (config, world) = (home.join("server.conf"), home.join("world"));
    let port = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let network = "bind_address = 127.0.0.1\nipv6_server = false\nserver_announce = false";
    files::write(&config, &format!("{network}\nport = {port}\nbench_stage = {stage}\n"))?;
    let figures = world.join("figures.json");
    files::write(&figures, "")?;

    let mut command = Command::new(server);
    command.arg("--config").arg(config).arg("--world").arg(world).args(["--logfile", ""]);
    // Keeps it out of the user's own Luanti folder.
    command.env("HOME", home).env("LUANTI_USER_PATH", home);
    let run = process::supervise(command, TIME_LIMIT, Echo::Silent)?;
    ensure!(run.ending == ExitKind::Success, "{:?}\n{}", run.ending, run.log.join("\n"));
    serde_json::from_str(&files::read_or_empty(&figures)?).context("it stopped without figures")
}

/// The highest of each rate, and the lowest of each cost.
fn keep_best(best: &mut Figures, figures: Figures) {
    for (name, new) in figures {
        let is_rate = name.ends_with("_per_second");
        let old = best.entry(name).or_insert_with(|| new.clone());
        if is_rate == (new.as_f64() > old.as_f64()) {
            *old = new;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn rates_keep_their_highest_and_costs_their_lowest() {
        let mut best = Figures::new();
        for n in [2, 3, 1, 2] {
            let figures = json!({"cells_per_second": n, "path_micros": n, "version": "5"});
            keep_best(&mut best, serde_json::from_value(figures).unwrap());
        }
        let expected = json!({"cells_per_second": 3, "path_micros": 1, "version": "5"});
        assert_eq!(Value::Object(best), expected);
    }
}
