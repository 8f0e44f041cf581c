//! The config file, whose keys are the flags of `loam serve`.

use std::any::TypeId;
use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};
use toml::de::{DeTable, DeValue};

use super::ServeOptions;

/// The table that stands for `--server`.
const SERVERS: &str = "servers";

/// The program's `arguments`, with the settings of any config file that they name and do not override.
pub fn with_config_file(mut arguments: Vec<OsString>) -> anyhow::Result<Vec<OsString>> {
    if arguments.get(1).is_none_or(|command| command != "serve") {
        return Ok(arguments);
    }
    let command = ServeOptions::augment_args(Command::new("serve"));
    let command = command.mut_arg("save", |save| save.required(false));
    // The real parsing tells of any mistake in them.
    let Ok(given) = command.clone().try_get_matches_from(&arguments[1..]) else {
        return Ok(arguments);
    };
    if let Some(path) = given.get_one::<PathBuf>("config") {
        let text = read_text(path).with_context(|| format!("{path:?} cannot be read"))?;
        let folder = std::path::absolute(path)?.with_file_name("");
        let file = ConfigFile { path, text: &text, folder, command: &command };
        arguments.splice(2..2, file.arguments(&given)?);
    }
    Ok(arguments)
}

fn read_text(path: &Path) -> anyhow::Result<String> {
    let bytes = std::fs::read(path)?;
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
    ensure!(!is_damaged, "line {line} is not UTF-8: save the file in that encoding");
    Ok(text.into_owned())
}

struct ConfigFile<'a> {
    path: &'a Path,
    text: &'a str,
    /// What its paths are relative to.
    folder: PathBuf,
    command: &'a Command,
}

impl ConfigFile<'_> {
    /// Every setting is checked, also one that is `given` otherwise.
    fn arguments(&self, given: &ArgMatches) -> anyhow::Result<Vec<OsString>> {
        let table = DeTable::parse(self.text).map_err(|error| {
            anyhow!("{}: {}", self.place(error.span().unwrap_or_default().start), error.message())
        })?;
        let mut arguments = Vec::new();
        for (key, value) in table.get_ref() {
            let place = || self.place(key.span().start);
            if key.get_ref() == SERVERS {
                let servers = value.get_ref().as_table();
                let servers = servers.with_context(|| format!("{}: write [{SERVERS}]", place()))?;
                for (name, address) in servers {
                    let server = self.server(name.get_ref(), address.get_ref());
                    arguments.push(server.with_context(|| self.place(name.span().start))?);
                }
                continue;
            }
            let setting = self.setting(key.get_ref()).with_context(place)?;
            let argument = self.argument(setting, value.get_ref());
            let argument = argument.with_context(|| format!("{}: {}", place(), key.get_ref()))?;
            let source = given.value_source(setting.get_id().as_str());
            if source.is_none_or(|source| source == ValueSource::DefaultValue) {
                arguments.push(argument);
            }
        }
        Ok(arguments)
    }

    fn place(&self, byte: usize) -> String {
        let line = 1 + self.text.bytes().take(byte).filter(|&it| it == b'\n').count();
        format!("{:?}, line {line}", self.path)
    }

    fn settings(&self) -> impl Iterator<Item = &Arg> {
        self.command.get_arguments().filter(|it| !["config", "server"].contains(&key_of(it)))
    }

    fn setting(&self, key: &str) -> anyhow::Result<&Arg> {
        self.settings().find(|it| key_of(it) == key).with_context(|| {
            let keys: Vec<_> = self.settings().map(key_of).collect();
            format!("there is no setting {key:?}: there are {} and [{SERVERS}]", keys.join(", "))
        })
    }

    fn server(&self, name: &str, address: &DeValue) -> anyhow::Result<OsString> {
        if self.setting(name).is_ok() {
            bail!("{name} is a setting, so it belongs above [{SERVERS}]");
        }
        let address = address.as_str().context("a server's address is text in quotes")?;
        let flag = self.command.get_arguments().find(|it| key_of(it) == "server");
        self.checked(flag.expect("there is such a flag"), format!("{name}={address}").into())
    }

    fn argument(&self, setting: &Arg, value: &DeValue) -> anyhow::Result<OsString> {
        let kind = setting.get_value_parser().type_id();
        let is_path = kind == TypeId::of::<PathBuf>();
        let text = match value {
            DeValue::String(text) if is_path => {
                // "saves\new.loam" has a line break in it.
                let is_plain = !text.is_empty() && !text.contains(char::is_control);
                ensure!(is_plain, "it is no path: write one with backslashes in 'single quotes'");
                self.folder.join(&**text).into()
            }
            DeValue::String(text) => text.to_string().into(),
            _ if is_path || kind == TypeId::of::<String>() => bail!("it must be text in quotes"),
            DeValue::Integer(it) => {
                i64::from_str_radix(it.as_str(), it.radix())?.to_string().into()
            }
            DeValue::Float(number) => number.as_str().into(),
            other => bail!("it must be a number or text, and this is a TOML {}", other.type_str()),
        };
        self.checked(setting, text)
    }

    /// The argument that gives `setting` the `value`. An error leaves the value out, as it may be a secret.
    fn checked(&self, setting: &Arg, value: OsString) -> anyhow::Result<OsString> {
        let flag = setting.get_long().map(|name| format!("--{name}="));
        let mut argument = OsString::from(flag.unwrap_or_default());
        argument.push(value);
        let tried = self.command.clone().try_get_matches_from(["serve".into(), argument.clone()]);
        let Err(error) = tried else { return Ok(argument) };
        let choices = setting.get_possible_values();
        let choices: Vec<_> = choices.iter().map(|it| it.get_name()).collect();
        match error.source() {
            Some(cause) if cause.is::<std::num::ParseIntError>() => {
                bail!("it must be a whole number within its range ({cause})")
            }
            Some(cause) => bail!("{cause}"),
            None if choices.is_empty() => bail!("{}", error.kind()),
            None => bail!("it must be one of {choices:?}"),
        }
    }
}

fn key_of(setting: &Arg) -> &str {
    setting.get_id().as_str()
}
