//! The config file.

use std::fs;

use loam_link::GuestConfig;
use loam_protocol::Rights;
use tempfile::TempDir;

use super::{shipped, try_joining};
use crate::{Serving, assert_fails, loam};

#[test]
fn flags_and_the_environment_override_a_file_as_windows_saves_it() {
    let folder = TempDir::new().unwrap();
    let text = "\u{feff}# Café\r\nsave = 'w.loam'\r\nport = 1\r\nseed = -1_000\r\nguest_reach = 7.5\r\n\
        guest_rights = \"builder\"\r\npassword = \"old\"\r\n";
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::create_dir(folder.path().join("in")).unwrap();
    for bytes in [text.as_bytes(), &wide] {
        fs::write(folder.path().join("in/loam.toml"), bytes).unwrap();
        let mut command = loam(&folder, "serve --config in/loam.toml --port 0");
        let server = Serving::of(command.env("LOAM_PASSWORD", "new"));
        let config = GuestConfig { password: "new".into(), ..GuestConfig::default() };
        let guest = try_joining(server.port, &config, Vec::new()).unwrap();
        assert_eq!(guest.info(crate::MAIN).seed, -1000);
        assert_eq!(guest.guest().unwrap().rights(), Rights::Builder);
    }
    assert!(folder.path().join("in/w.loam").exists());
}

#[test]
fn a_mistake_is_named_with_its_line_and_leaves_no_save() {
    let folder = TempDir::new().unwrap();
    for (text, words) in [
        (&b"max_guest = 3"[..], "line 3: there is no setting \"max_guest\": there are bind, port"),
        (b"port = 70000", "line 3: port: 70000 is not in 0..=65535"),
        (b"max_guests = 1.5", "line 3: max_guests: it must be a whole number"),
        (b"max_guests = true", "line 3: max_guests: it must be a number or text"),
        (b"guest_reach = -1", "line 3: guest_reach: it must be a number, 0 or more"),
        (b"guest_rights = 'king'", "line 3: guest_rights: it must be one of [\"visitor\""),
        (b"password = 1234", "line 3: password: it must be text in quotes"),
        (b"key = \"a\\new\"", "line 3: key: it is no path"),
        (b"bind = nowhere", "line 3: "),
        (b"seed = 2", "line 3: duplicate key"),
        (b"# caf\xe9", "line 3 is not UTF-8"),
        (b"transfer_secret = 'short'", "line 3: transfer_secret: the transfer secret needs"),
        (b"[servers]\nmine = 'nowhere'", "line 4: \"nowhere\" is no address with a port"),
        (b"[servers]\nport = 5", "line 4: port is a setting, so it belongs above"),
        (b"server_name = 'mine'", "need a server name and a transfer secret"),
    ] {
        fs::write(folder.path().join("loam.toml"), [b"seed = 1\n\n", text].concat()).unwrap();
        let output = loam(&folder, "serve w.loam --port 0 --config loam.toml").output();
        assert_fails(output.unwrap(), words);
    }
    assert_fails(loam(&folder, "serve --config gone.toml").output().unwrap(), "cannot be read");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn every_config_file_of_the_manual_is_served() {
    let docs = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs")).unwrap();
    let names = docs.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let pages = names.filter(|name| name.ends_with(".md")).map(|name| format!("docs/{name}"));
    let text: String = pages.chain(["README.md".into()]).map(|page| shipped(&page)).collect();
    let examples: Vec<_> = text.split("```toml").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (folder, example) = (TempDir::new().unwrap(), example.split("```").next().unwrap());
        fs::write(folder.path().join("loam.toml"), example).unwrap();
        let flags = "serve --config loam.toml --bind 127.0.0.1 --port 0 --metrics-port 0";
        let mut command = loam(&folder, flags);
        if example.contains("server_name") {
            command.env("LOAM_TRANSFER_SECRET", "sixteen bytes or more");
        }
        Serving::of(&mut command).ask("stop", "saved and stopped");
    }
}
