//! Saying so when a setting that is read on opening is changed while the world is open.

use godot::prelude::*;
use loam_terrain::GeneratorSettings;

use super::LoamWorld;
use crate::nodes::network::LoamNetwork;
use crate::resources::GeneratorSetup;

/// What a world of this peer's own was opened with, or was last warned of.
pub struct OpeningSettings {
    properties: [(&'static str, Variant); 9],
    /// The generator's settings, until the first step, by when every `_ready` has run. What is inside the generator and the
    /// library is looked at only then, since it is too much to read every frame.
    generator: Option<GeneratorSettings>,
}

impl OpeningSettings {
    pub fn of(world: &LoamWorld) -> Self {
        Self { properties: properties(world), generator: generator(world) }
    }

    /// The names of the settings that have changed since the last call.
    fn take_changed(&mut self, world: &LoamWorld) -> Vec<String> {
        let before = std::mem::replace(&mut self.properties, properties(world));
        let changed = before.iter().zip(&self.properties).filter(|(before, now)| before != now);
        let mut names: Vec<_> = changed.map(|(&(name, _), _)| name.to_owned()).collect();
        let Some(opened_with) = self.generator.take() else { return names };
        if generator(world) != Some(opened_with) && !names.iter().any(|it| it == "generator") {
            names.push("generator".into());
        }
        let changed_type = world.session().and_then(|session| {
            session.world.shared.catalog.borrow().changed_type().map(|name| name.to_string())
        });
        names.extend(changed_type.map(|name| format!("the block type {name:?}")));
        names
    }
}

impl LoamWorld {
    /// Whether a setting is no longer what the world was opened with.
    pub(super) fn has_new_settings(&self) -> bool {
        self.opened_with.as_ref().is_some_and(|it| it.properties != properties(self))
    }

    /// Warns of each setting that has changed. The setters do not, since a game may set these just before it reopens the world.
    pub(super) fn warn_of_late_settings(this: &mut Gd<Self>) {
        let mut world = this.bind_mut();
        let (mut settings, network) = (world.opened_with.take(), world.network.get());
        let names = settings.as_mut().map(|it| it.take_changed(&world)).unwrap_or_default();
        world.opened_with = settings;
        drop(world);
        if let Some(network) = network {
            LoamNetwork::warn_of_late_settings(network);
        }
        for name in names {
            crate::log::warning(
                "LoamWorld",
                format!(
                    "{name} was changed while the world is open, and has no effect until it opens again. Set it before the world enters the tree, or turn auto_open off and call open()"
                ),
            );
        }
    }
}

fn properties(world: &LoamWorld) -> [(&'static str, Variant); 9] {
    [
        ("save_path", world.save_path.to_variant()),
        ("main_world", world.get_main_world().to_variant()),
        ("world_name", world.world_name.to_variant()),
        ("seed", world.seed.to_variant()),
        ("min_y", world.min_y.to_variant()),
        ("max_y", world.max_y.to_variant()),
        ("library", world.library.to_variant()),
        ("generator", world.generator.to_variant()),
        ("thread_count", world.thread_count.to_variant()),
    ]
}

fn generator(world: &LoamWorld) -> Option<GeneratorSettings> {
    GeneratorSetup::new(world.generator.as_ref()).ok().map(|recipe| recipe.settings)
}
