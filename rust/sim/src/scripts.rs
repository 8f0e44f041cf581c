//! The settings' scripts, compiled.

use std::collections::BTreeMap;
use std::sync::Arc;

use loam_script::Compiled;

use crate::objects::ObjectSettings;
use crate::settings::{Rule, Script};

/// The compiled scripts of one world.
#[derive(Clone, Default)]
pub(crate) struct Scripts {
    /// The rules' scripts, in the order of the settings' rules.
    pub rules: Vec<Arc<Compiled>>,
    pub world: Option<Arc<Compiled>>,
    /// The objects' scripts, by the name of their type.
    pub objects: BTreeMap<Arc<str>, Arc<Compiled>>,
    /// The number of the last script that was compiled. A script keeps its number until it changes.
    last_number: u64,
}

/// The rules, the world's own script, and the types of objects.
type Sources<'a> = (&'a [Rule], Option<&'a Script>, &'a ObjectSettings);

impl Scripts {
    pub fn is_of(&self, (rules, world, objects): Sources) -> bool {
        self.rules.iter().map(|it| &it.script).eq(rules.iter().map(|rule| &rule.script))
            && self.world.as_ref().map(|it| &it.script) == world
            && self.objects.iter().map(|(name, it)| (name, &it.script)).eq(scripts_of(objects))
    }

    /// Compiles the scripts that are new, and gives what is wrong with them.
    pub fn adopt(&mut self, (rules, world, objects): Sources) -> Vec<String> {
        let mut known: Vec<Arc<Compiled>> = self.rules.drain(..).chain(self.world.take()).collect();
        known.extend(std::mem::take(&mut self.objects).into_values());
        let mut failures = Vec::new();
        let mut compile = |script: &Script| {
            if let Some(same) = known.iter().find(|it| it.script == *script) {
                return same.clone();
            }
            self.last_number += 1;
            let (compiled, error) = Compiled::new(script.clone(), self.last_number);
            failures.extend(error);
            known.push(Arc::new(compiled));
            known[known.len() - 1].clone()
        };
        let rules = rules.iter().map(|rule| compile(&rule.script)).collect();
        let objects =
            scripts_of(objects).map(|(name, script)| (name.clone(), compile(script))).collect();
        (self.world, self.rules, self.objects) = (world.map(compile), rules, objects);
        failures
    }
}

fn scripts_of(objects: &ObjectSettings) -> impl Iterator<Item = (&Arc<str>, &Script)> {
    objects.types.iter().filter_map(|(name, kind)| Some((name, kind.script.as_ref()?)))
}
