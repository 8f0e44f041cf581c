//! The console's commands.

use loam_link::GuestConfig;
use loam_protocol::Rights;
use loam_runtime::{Blueprint, Event, Parting};
use tempfile::TempDir;

use super::{hear, parting, try_joining};
use crate::{Pool, Serving, loam};

#[test]
fn guests_are_listed_told_and_kicked() {
    let folder = TempDir::new().unwrap();
    let mut server = Serving::with_console(&folder, "");
    let mut guests = ["3", "Eve\n\u{1b}[2J", "Al Bo", "Al Bo"].map(|name| server.join(name));
    server.read("as peer 5");
    assert!(server.ask("list", "peer 3, key").ends_with(r#"player, "Eve\n\u{1b}[2J""#));
    server.read("guests: 4");
    server.ask("say  Back at \"nine\" é\r", "said");
    let said = |event| if let Event::Announced(text) = event { Some(text) } else { None };
    assert_eq!(hear(&mut guests[0], said), "Back at \"nine\" é");

    for (command, words) in [
        ("fly", "no command \"fly\""),
        ("kick", "needs more"),
        ("kick 1", "no guest \"1\""),
        ("kick \"Al Bo\"", "several guests"),
        ("rights 2 king", "visitor, player, builder or default"),
        ("stop now", "takes nothing more"),
        ("backup", "--backup-folder"),
        ("transfer 2 mine", "need a server name"),
        (&format!("say {}", "a".repeat(2000)), "at most 1024"),
        (&format!("{} stop", " ".repeat(4096)), "at most 4096"),
    ] {
        server.ask(command, words);
    }
    server.ask("help", "transfer PLAYER SERVER");
    server.ask("kick 3 No shouting", "kicked \"Eve");
    assert!(parting(&mut guests[1]).to_string().contains("No shouting"));
    server.ask("kick 4", "kicked");
    server.read("peer 4, left");
    server.ask("kick \"Al Bo\" Bye", "kicked");
    assert!(parting(&mut guests[3]).to_string().contains("Bye"));
    server.ask("stop", "saved and stopped");
    assert!(server.child.wait().unwrap().success());
}

#[test]
fn bans_and_rights_outlast_a_crash() {
    let (folder, [ada, eve]) = (TempDir::new().unwrap(), [(); 2].map(|()| GuestConfig::default()));
    let [adas_key, eves_key] = [&ada, &eve].map(|it| it.key.public_key().to_string());
    let mut server = Serving::with_console(&folder, "");
    let mut guest = server.join_as("Eve", eve.clone());
    server.read("joined");
    server.ask("ban Eve Griefing", "banned");
    assert!(parting(&mut guest).to_string().contains("banned from this server. Griefing"));
    server.ask(&format!("rights {} builder", adas_key.to_uppercase()), "is a builder");
    server.ask("save", "saved");
    drop(server);

    let mut server = Serving::with_console(&folder, "");
    let refusal = try_joining(server.port, &eve, Vec::new()).err().unwrap();
    assert!(refusal.to_string().contains("Griefing"), "{refusal}");
    let mut guest = server.join_as("Ada", ada);
    assert_eq!(guest.guest().unwrap().rights(), Rights::Builder);
    assert!(server.read("joined").contains("Ada"));
    server.ask("bans", &eves_key);
    server.ask("rights", &adas_key);
    server.ask("rights Ada default", "default rights");
    let changed = |event| if let Event::RightsChanged(_, it) = event { Some(it) } else { None };
    assert_eq!(hear(&mut guest, changed), Rights::Player);
    server.ask(&format!("unban {eves_key}"), "unbanned");
    server.ask(&format!("unban {eves_key}"), "is not banned");
    server.join_as("Eve", eve);
}

#[test]
fn a_guest_is_transferred_with_its_data_though_both_servers_are_killed() {
    let (folder, ada) = (TempDir::new().unwrap(), GuestConfig::default());
    let (key, data) = (ada.key.public_key().to_string(), [("gold", loam_map::Value::Int(5))]);
    let data = loam_map::Value::record(data).to_bytes();
    let open = |name: &str| {
        Blueprint::default().open(Some(&folder.path().join(name)), &Pool::inline()).unwrap()
    };
    let mut made = open("lobby");
    made.storage.set_player_data(&key, data.clone().into());
    made.save_and_wait().unwrap();
    drop(made);

    let serve = |name: &str, more: &str| {
        let mut command =
            loam(&folder, &format!("serve {name} --port 0 --server-name {name}{more}"));
        Serving::of(command.env("LOAM_TRANSFER_SECRET", "sixteen bytes or more"))
    };
    let mine = serve("mine", "");
    let to_mine = format!(" --server mine=127.0.0.1:{}", mine.port);
    let mut lobby = serve("lobby", &to_mine);
    let mut guest = lobby.join_as("Ada", ada.clone());
    lobby.read("joined");
    lobby.ask("transfer Ada moon", r#"the known ones are ["mine"]"#);
    lobby.ask(&format!("recall {key}"), "has not gone");
    lobby.ask("transfer Ada mine", "transferring");
    assert!(matches!(parting(&mut guest), Parting::Transferred(_)));
    drop(lobby);

    let lobby = serve("lobby", &to_mine);
    let Err(Parting::Transferred(to)) = try_joining(lobby.port, &ada, Vec::new()) else { panic!() };
    assert_eq!((&*to.server, &*to.host, to.port), ("mine", "127.0.0.1", mine.port));
    let guest = try_joining(to.port, &ada, to.ticket).unwrap();
    drop((guest, lobby, mine));
    let held = |name| open(name).storage.player_data(&key).map(|it| it.to_vec());
    assert_eq!(["lobby", "mine"].map(held), [None, Some(data)]);
}
