//! The commands that whoever runs a server can type.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;

use anyhow::{Context, bail, ensure};
use loam_link::PublicKey;
use loam_protocol::{PeerId, Rights};
use loam_runtime::{Event, one_line};
use loam_server::Host;

use super::input::MAX_LINE_BYTES;

const HELP: &str = r#"list                     The guests, with their numbers, keys and rights
kick PLAYER [REASON]     Drops a guest
ban PLAYER [REASON]      Drops a guest, and keeps its key out from now on
unban KEY                Lets that key in again
bans                     The keys that are banned
rights PLAYER RIGHTS     visitor, player, builder or default, for that key from now on
rights                   The keys that have rights of their own
say TEXT                 Tells all guests
transfer PLAYER SERVER   Hands a guest on to another server
recall KEY               Undoes a transfer to a server whose save is gone for good
save                     Saves now
backup                   Saves, and makes a backup
stop                     Saves and stops
PLAYER is a guest's number, key or name. Put a name with spaces in "quotes"."#;

/// What a command asks of the server, beyond its game.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ServerOrder {
    Save,
    BackUp,
    Stop,
}

/// Runs commands on a host, whose guests it knows from its events.
#[derive(Default)]
pub struct Console {
    guests: BTreeMap<PeerId, Guest>,
}

struct Guest {
    name: String,
    key: String,
}

/// Prints an answer, whatever `LOAM_LOG` says.
pub fn reply(text: impl Display) {
    // Losing the reader is no reason to lose the world.
    let _ = writeln!(std::io::stdout(), "{}", one_line(text));
}

impl Console {
    pub fn guest_count(&self) -> usize {
        self.guests.len()
    }

    pub fn note_event(&mut self, event: &Event) {
        match event {
            Event::PeerJoined(player) => {
                let key = PublicKey::from_bytes(player.key).to_string();
                self.guests.insert(player.peer, Guest { name: player.name.clone(), key });
            }
            Event::PeerLeft(peer, _) => drop(self.guests.remove(peer)),
            _ => {}
        }
    }

    /// Runs the command in `line`, and prints the answer.
    pub fn run(&self, line: &[u8], host: &mut Host) -> Option<ServerOrder> {
        self.try_run(line, host).unwrap_or_else(|error| {
            reply(format_args!("error: {error}"));
            None
        })
    }

    fn try_run(&self, line: &[u8], host: &mut Host) -> anyhow::Result<Option<ServerOrder>> {
        ensure!(line.len() <= MAX_LINE_BYTES, "a line has at most {MAX_LINE_BYTES} bytes");
        let (line, _, is_damaged) = encoding_rs::UTF_8.decode(line);
        ensure!(!is_damaged, "that line is not UTF-8");
        let (command, rest) = split_word(&line);
        match (command, rest) {
            ("", "") => {}
            ("help", _) => HELP.lines().for_each(reply),
            ("list", "") => self.list(host),
            ("bans", "") => list_keys("banned", &host.peers.access().bans),
            ("rights", "") => list_keys("with rights of their own", &host.peers.access().rights),
            ("save", "") => return Ok(Some(ServerOrder::Save)),
            ("backup", "") => return Ok(Some(ServerOrder::BackUp)),
            ("stop", "") => return Ok(Some(ServerOrder::Stop)),
            ("list" | "bans" | "save" | "backup" | "stop", _) => {
                bail!("{command} takes nothing more")
            }
            ("say" | "kick" | "ban" | "unban" | "transfer" | "recall", "") => {
                bail!("{command} needs more: type help")
            }
            ("say", text) => {
                host.announce(text)?;
                reply(format_args!("said {text:?}"));
            }
            ("kick" | "ban" | "unban" | "rights" | "transfer" | "recall", _) => {
                let (player, rest) = split_word(rest);
                reply(self.run_on_player(command, player, rest, host)?);
            }
            _ => bail!("there is no command {command:?}: type help"),
        }
        Ok(None)
    }

    fn run_on_player(
        &self,
        command: &str,
        player: &str,
        rest: &str,
        host: &mut Host,
    ) -> anyhow::Result<String> {
        let (peer, key) = self.find(player)?;
        let who = match peer {
            Some(peer) => format!("{:?}, key {key}", self.guests[&peer].name),
            None => format!("key {key}"),
        };
        let present = || peer.with_context(|| format!("no guest has the {who}"));
        Ok(match (command, rest) {
            ("kick", reason) => {
                let usual = "The host removed you from the game.";
                host.peers.kick(present()?, if reason.is_empty() { usual } else { reason });
                format!("kicked {who}")
            }
            ("ban", reason) => {
                let reason = format!("You are banned from this server. {reason}");
                host.change_access(|list| list.bans.insert(key, reason.trim_end().into()));
                format!("banned {who}")
            }
            ("unban", "") => {
                let ban = host.change_access(|list| list.bans.remove(&key));
                ban.with_context(|| format!("{who} is not banned"))?;
                format!("unbanned {who}")
            }
            ("rights", "default") => {
                host.change_access(|list| list.rights.remove(&key));
                format!("{who} has the default rights")
            }
            ("rights", name) => {
                let rights = Rights::ALL.into_iter().find(|&it| name_of(it) == name);
                let rights = rights.context("rights are visitor, player, builder or default")?;
                host.change_access(|list| list.rights.insert(key, rights));
                format!("{who} is a {name}")
            }
            ("transfer", server) => {
                host.transfer_player(present()?, server)?;
                format!("transferring {who} to {server}")
            }
            ("recall", "") => {
                host.recall_player(&key)?;
                format!("recalled {who}")
            }
            _ => bail!("{command} takes only a key"),
        })
    }

    /// The key that `player` stands for, and the guest who has it if that is here. A number or a key is
    /// never taken for a name, so nobody can draw a command meant for another by the name that it chooses.
    fn find(&self, player: &str) -> anyhow::Result<(Option<PeerId>, String)> {
        if player.len() == 64 && player.chars().all(|it| it.is_ascii_hexdigit()) {
            let key = player.to_ascii_lowercase();
            return Ok((self.guests.iter().find(|(_, it)| it.key == key).map(|(&id, _)| id), key));
        }
        let number = player.parse::<PeerId>().ok();
        let mut found = self
            .guests
            .iter()
            .filter(|&(&peer, guest)| number.map_or(guest.name == player, |number| number == peer));
        match (found.next(), found.next()) {
            (Some((&peer, guest)), None) => Ok((Some(peer), guest.key.clone())),
            (Some(_), Some(_)) => bail!("several guests are called {player:?}: give a number"),
            (None, _) => bail!("there is no guest {player:?}: type list, or give a whole key"),
        }
    }

    fn list(&self, host: &Host) {
        for (&peer, Guest { name, key }) in &self.guests {
            let rights = name_of(host.peers.rights(peer).unwrap_or(Rights::Visitor));
            reply(format_args!("peer {peer}, key {key}, {rights}, {name:?}"));
        }
        reply(format_args!("guests: {}", self.guests.len()));
    }
}

fn list_keys(heading: &str, all: &BTreeMap<String, impl std::fmt::Debug>) {
    for (key, value) in all {
        reply(format_args!("key {key}, {value:?}"));
    }
    reply(format_args!("keys {heading}: {}", all.len()));
}

fn name_of(rights: Rights) -> &'static str {
    ["visitor", "player", "builder"][rights as usize]
}

/// The first word of `text`, or the words in quotes that it begins with, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let quoted = text.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (word, rest) =
        quoted.or_else(|| text.split_once(char::is_whitespace)).unwrap_or((text, ""));
    (word, rest.trim_start())
}
