//! The settings' scripts, compiled, and which of their functions have failed.

use std::collections::BTreeMap;
use std::sync::Arc;

use mlua::chunk::Compiler;
use rustc_hash::FxHashSet;

use crate::{ObjectSettings, Script, Settings};

const MAX_SOURCE_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub(crate) struct Scripts {
    /// In the order of the settings' rules.
    pub rules: Vec<Arc<Compiled>>,
    pub world: Option<Arc<Compiled>>,
    /// By the name of their type.
    pub objects: BTreeMap<Arc<str>, Arc<Compiled>>,
    /// Scripts by their numbers, each with the name of a function. An empty name is all of it.
    broken: FxHashSet<(u64, Arc<str>)>,
    last_number: u64,
}

pub(crate) struct Compiled {
    pub script: Script,
    pub bytecode: Vec<u8>,
    /// A script keeps its number until it is changed, and so stays off until then.
    number: u64,
}

pub(crate) struct Failure {
    number: u64,
    function: Arc<str>,
    /// With the script's name and the line.
    pub message: String,
}

impl Scripts {
    pub fn is_of(&self, settings: &Settings, objects: &ObjectSettings) -> bool {
        self.rules.iter().map(|it| &it.script).eq(settings.rules.iter().map(|rule| &rule.script))
            && self.world.as_ref().map(|it| &it.script) == settings.script.as_ref()
            && self.objects.iter().map(|(name, it)| (name, &it.script)).eq(scripts_of(objects))
    }

    /// Compiles those that are new, and gives what is wrong with them.
    pub fn adopt(&mut self, settings: &Settings, objects: &ObjectSettings) -> Vec<String> {
        let mut known: Vec<Arc<Compiled>> = self.rules.drain(..).chain(self.world.take()).collect();
        known.extend(std::mem::take(&mut self.objects).into_values());
        let mut failures = Vec::new();
        let mut compile = |script: &Script| {
            if let Some(same) = known.iter().find(|it| it.script == *script) {
                return same.clone();
            }
            self.last_number += 1;
            let bytecode = bytecode_of(script).unwrap_or_else(|problem| {
                self.broken.insert((self.last_number, "".into()));
                failures.push(problem);
                Vec::new()
            });
            known.push(Arc::new(Compiled {
                script: script.clone(),
                bytecode,
                number: self.last_number,
            }));
            known[known.len() - 1].clone()
        };
        let rules = settings.rules.iter().map(|rule| compile(&rule.script)).collect();
        let objects =
            scripts_of(objects).map(|(name, script)| (name.clone(), compile(script))).collect();
        (self.world, self.rules, self.objects) =
            (settings.script.as_ref().map(compile), rules, objects);
        failures
    }

    pub fn is_on(&self, script: &Compiled, function: &str) -> bool {
        self.broken.is_empty()
            || ["", function].iter().all(|&it| !self.broken.contains(&(script.number, it.into())))
    }

    /// Returns whether it was on.
    pub fn turn_off(&mut self, failure: &Failure) -> bool {
        self.broken.insert((failure.number, failure.function.clone()))
    }
}

impl Compiled {
    /// Of `function`, or with an empty name of the whole script.
    pub fn failure(&self, function: &str, message: String) -> Failure {
        Failure { number: self.number, function: function.into(), message }
    }
}

fn scripts_of(objects: &ObjectSettings) -> impl Iterator<Item = (&Arc<str>, &Script)> {
    objects.types.iter().filter_map(|(name, kind)| Some((name, kind.script.as_ref()?)))
}

fn bytecode_of(Script { name, source }: &Script) -> Result<Vec<u8>, String> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(format!("{name}:1: a script is at most {MAX_SOURCE_BYTES} bytes long"));
    }
    Compiler::new().compile(source.trim_start_matches('\u{feff}')).map_err(|error| match error {
        mlua::Error::SyntaxError { message, .. } => format!("{name}:{message}"),
        other => format!("{name}:1: {other}"),
    })
}

impl Script {
    /// Why it does not compile, if it does not.
    pub fn syntax_error(&self) -> Option<String> {
        bytecode_of(self).err()
    }
}
