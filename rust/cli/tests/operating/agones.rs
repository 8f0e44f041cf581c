//! Reports to Agones, against a stand-in for its sidecar that follows its published REST API.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tiny_http::{Method, Response, Server};

use super::shipped;
use crate::{Serving, loam};

/// The game server as Agones would have it.
struct Sidecar {
    http: Server,
    state: &'static str,
    pings: usize,
    /// The count and the capacity of the counter `players`.
    players: [i64; 2],
    /// How many more requests it fails, as it does while it starts.
    failures: usize,
}

impl Sidecar {
    fn serve_until(&mut self, is_over: impl Fn(&Self) -> bool) {
        while !is_over(self) {
            let request = self.http.recv_timeout(Duration::from_secs(120)).unwrap();
            let mut request = request.expect("the server has stopped reporting");
            let is_json =
                |it: &tiny_http::Header| it.to_string() == "Content-Type: application/json";
            assert!(request.headers().iter().any(is_json));
            let body = serde_json::from_reader(request.as_reader()).unwrap();
            let code = self.answer(request.method(), request.url(), &body);
            request.respond(Response::from_string("{}").with_status_code(code)).unwrap();
        }
    }

    fn answer(&mut self, method: &Method, path: &str, body: &Value) -> u16 {
        if self.failures > 0 {
            self.failures -= 1;
            return 503;
        }
        match (method, path, self.state) {
            (Method::Post, ..) if *body != json!({}) => panic!("{path} takes no {body}"),
            (Method::Post, "/health", _) => self.pings += 1,
            (Method::Post, "/ready", "Scheduled") => self.state = "Ready",
            (Method::Post, "/allocate", "Ready") => self.state = "Allocated",
            (Method::Post, "/shutdown", _) => self.state = "Shutdown",
            (Method::Patch, "/v1beta1/counters/players", _) => {
                let number = |name: &str| body[name].as_str().unwrap().parse().unwrap();
                self.players = ["count", "capacity"].map(number);
                assert!((0..=self.players[1]).contains(&self.players[0]));
            }
            other => panic!("{other:?}"),
        }
        200
    }
}

/// Runs the shipped Fleet's command line, on loopback and in `folder`.
fn serve_as_fleet(folder: &TempDir, sidecar_port: u16) -> Serving {
    let fleet = shipped("deploy/fleet.yaml");
    let arguments = fleet.lines().find_map(|line| line.trim().strip_prefix("args: ")).unwrap();
    let arguments: Vec<String> = serde_json::from_str(arguments).unwrap();
    let arguments = arguments.join(" ").replace("/saves/", "").replace('*', "127.0.0.1");
    let mut command = loam(folder, &arguments.replace("24680", "0"));
    Serving::of(command.env("AGONES_SDK_HTTP_PORT", sidecar_port.to_string()))
}

#[test]
fn agones_hears_of_readiness_health_players_and_a_shutdown_that_is_saved() {
    let (folder, http) = (TempDir::new().unwrap(), Server::http("127.0.0.1:0").unwrap());
    let port = http.server_addr().to_ip().unwrap().port();
    let mut sidecar = Sidecar { http, state: "Scheduled", pings: 0, players: [0; 2], failures: 2 };
    let server = serve_as_fleet(&folder, port);
    sidecar.serve_until(|it| it.players == [0, 32]);
    assert!(sidecar.state == "Ready" && sidecar.pings > 0);
    let guest = server.join("Ada");
    sidecar.serve_until(|it| it.players == [1, 32] && it.state == "Allocated");
    drop(guest);
    sidecar.serve_until(|it| it.players == [0, 32] && it.pings > 1);

    let stopping = std::thread::spawn(|| server.stop("-TERM"));
    sidecar.serve_until(|it| it.state == "Shutdown");
    assert!(!folder.path().join("world.loam-lock").exists(), "the save is still open");
    assert!(stopping.join().unwrap().last().unwrap().ends_with("saved and stopped"));
}

#[test]
fn a_sidecar_that_never_answers_holds_up_neither_the_game_nor_its_end() {
    let (folder, silent) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let mut server = serve_as_fleet(&folder, silent.local_addr().unwrap().port());
    let unanswered = silent.accept().unwrap();
    let _guest = server.join("Ada");
    server.ask("save", "saved");
    drop(unanswered);
    let log = server.stop("-TERM").join("\n");
    assert!(log.contains("did not take /shutdown") && log.ends_with("saved and stopped"), "{log}");
}
