//! The settings' scripts, compiled.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use mlua::chunk::Compiler;

use crate::luau::REPLACED_BUILTINS;
use crate::objects::ObjectSettings;
use crate::settings::{Rule, Script};

const MAX_SOURCE_BYTES: usize = 1 << 20;

#[derive(Clone, Default)]
pub(crate) struct Scripts {
    /// In the order of the settings' rules.
    pub rules: Vec<Arc<Compiled>>,
    pub world: Option<Arc<Compiled>>,
    /// By the name of their type.
    pub objects: BTreeMap<Arc<str>, Arc<Compiled>>,
    last_number: u64,
}

pub(crate) struct Compiled {
    pub script: Script,
    /// Empty if it does not compile.
    pub bytecode: Vec<u8>,
    /// A script keeps its number until it is changed.
    pub number: u64,
    /// The names of its functions, once someone has asked. `None` if only a call can tell.
    pub functions: OnceLock<Option<Vec<String>>>,
}

/// The rules, the world's own script, and the types of objects.
type Sources<'a> = (&'a [Rule], Option<&'a Script>, &'a ObjectSettings);

impl Scripts {
    pub fn is_of(&self, (rules, world, objects): Sources) -> bool {
        self.rules.iter().map(|it| &it.script).eq(rules.iter().map(|rule| &rule.script))
            && self.world.as_ref().map(|it| &it.script) == world
            && self.objects.iter().map(|(name, it)| (name, &it.script)).eq(scripts_of(objects))
    }

    /// Compiles those that are new, and gives what is wrong with them.
    pub fn adopt(&mut self, (rules, world, objects): Sources) -> Vec<String> {
        let mut known: Vec<Arc<Compiled>> = self.rules.drain(..).chain(self.world.take()).collect();
        known.extend(std::mem::take(&mut self.objects).into_values());
        let mut failures = Vec::new();
        let mut compile = |script: &Script| {
            if let Some(same) = known.iter().find(|it| it.script == *script) {
                return same.clone();
            }
            self.last_number += 1;
            let bytecode = bytecode_of(script).unwrap_or_else(|problem| {
                failures.push(problem);
                Vec::new()
            });
            known.push(Arc::new(Compiled {
                script: script.clone(),
                bytecode,
                number: self.last_number,
                functions: OnceLock::new(),
            }));
            known[known.len() - 1].clone()
        };
        let rules = rules.iter().map(|rule| compile(&rule.script)).collect();
        let objects =
            scripts_of(objects).map(|(name, script)| (name.clone(), compile(script))).collect();
        (self.world, self.rules, self.objects) = (world.map(compile), rules, objects);
        failures
    }
}

impl Compiled {
    pub fn has_compiled(&self) -> bool {
        !self.bytecode.is_empty()
    }
}

fn scripts_of(objects: &ObjectSettings) -> impl Iterator<Item = (&Arc<str>, &Script)> {
    objects.types.iter().filter_map(|(name, kind)| Some((name, kind.script.as_ref()?)))
}

fn bytecode_of(Script { name, source }: &Script) -> Result<Vec<u8>, String> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(format!("{name}:1: a script is at most {MAX_SOURCE_BYTES} bytes long"));
    }
    let compiler = Compiler::new().set_disabled_builtins(REPLACED_BUILTINS);
    compiler.compile(source.trim_start_matches('\u{feff}')).map_err(|error| match error {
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
