//! Showing a world in the editor, and keeping that as its settings say.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use godot::classes::{Camera3D, Engine, FileAccess, Script};
use godot::prelude::*;
use godot::register::info::PropertyUsageFlags;

use super::LoamWorld;
use crate::nodes::objects::LoamObjects;
use crate::nodes::simulation::LoamSimulation;
use crate::session::clock;

/// No signal tells of a change deep within a resource, so they are looked through this often.
const INTERVAL: Duration = Duration::from_millis(300);
/// This also stops a resource that refers to itself.
const MAX_DEPTH: usize = 6;

#[derive(Default)]
pub(super) struct Preview {
    next_look_at: Duration,
    /// Hashes of all that the world was last opened with, and of the warnings of the nodes round it.
    fingerprints: [Option<u64>; 2],
}

pub fn is_editor() -> bool {
    Engine::singleton().is_editor_hint()
}

/// Whether the editor shows `world`. Of a game's worlds it shows the one that is selected, or else the main one.
pub fn is_previewed(world: &Gd<LoamWorld>) -> bool {
    let main = LoamWorld::main_of(world.clone());
    let selection = Engine::singleton().get_singleton("EditorInterface").and_then(|mut editor| {
        let mut selection = editor.call("get_selection", &[]).try_to::<Gd<Object>>().ok()?;
        selection.call("get_selected_nodes", &[]).try_to::<Array<Gd<Node>>>().ok()?.front()
    });
    let selected = std::iter::successors(selection, |node| node.get_parent())
        .find_map(|node| node.try_cast::<LoamWorld>().ok());
    *world == selected.filter(|it| LoamWorld::main_of(it.clone()) == main).unwrap_or(main)
}

/// The camera of the first 3D view. It is found by name, since an exported game lacks the editor's classes.
pub fn editor_camera() -> Option<Gd<Camera3D>> {
    let view = Engine::singleton()
        .get_singleton("EditorInterface")?
        .call("get_editor_viewport_3d", vslice![0]);
    view.try_to::<Gd<Node>>().ok()?.call("get_camera_3d", &[]).try_to().ok()
}

impl LoamWorld {
    pub(super) fn follow_settings(mut this: Gd<Self>) {
        if clock() < this.bind().watch.next_look_at || !this.is_inside_tree() {
            return;
        }
        let names =
            ["preview", "seed", "min_y", "max_y", "thread_count", "world_name", "generator"];
        let shared = [
            this.bind().game_library().to_variant(),
            this.bind().get_main_world().is_some().to_variant(),
        ];
        let own = fingerprint(names.map(|name| this.get(name)).into_iter().chain(shared));
        let (simulation, objects) = (LoamSimulation::of(&this), LoamObjects::of(&this));
        let warnings = [
            simulation.as_ref().map(|it| it.bind().warnings()),
            objects.as_ref().map(|it| it.bind().warnings()),
        ];
        let others = fingerprint(warnings.map(|it| it.unwrap_or_default().to_variant()));
        let watch =
            Preview { next_look_at: clock() + INTERVAL, fingerprints: [Some(own), Some(others)] };
        let before = std::mem::replace(&mut this.bind_mut().watch, watch).fingerprints;
        if before[1] != Some(others) {
            let nodes = [simulation.map(Gd::upcast::<Node>), objects.map(Gd::upcast)];
            nodes.into_iter().flatten().for_each(|mut node| node.update_configuration_warnings());
        }
        if before[0] != Some(own) {
            this.update_configuration_warnings();
            Self::shut(this.instance_id(), None);
            if this.bind().preview {
                this.bind_mut().start_preview();
            }
        }
    }
}

fn fingerprint(values: impl IntoIterator<Item = Variant>) -> u64 {
    let mut hasher = DefaultHasher::new();
    values.into_iter().for_each(|value| feed(&value, MAX_DEPTH, &mut hasher));
    hasher.finish()
}

fn feed(value: &Variant, depth: usize, hasher: &mut DefaultHasher) {
    match value.get_type() {
        _ if depth == 0 => {}
        VariantType::ARRAY => {
            value.to::<AnyArray>().iter_shared().for_each(|item| feed(&item, depth - 1, hasher))
        }
        VariantType::OBJECT => {
            value.try_to().into_iter().for_each(|resource| feed_resource(&resource, depth, hasher))
        }
        _ => value.hash_u32().hash(hasher),
    }
}

fn feed_resource(resource: &Gd<Resource>, depth: usize, hasher: &mut DefaultHasher) {
    resource.instance_id().hash(hasher);
    let class = resource.get_class();
    // The rest are files, or too large to read again and again.
    if !class.begins_with("Loam") || class == "LoamVolume" || class == "LoamHeightmap" {
        let path = resource.get_path();
        let files = [format!("{path}.import"), path.to_string()];
        let file = files.iter().find(|file| !path.is_empty() && FileAccess::file_exists(*file));
        file.map(|file| (FileAccess::get_modified_time(file), FileAccess::get_size(file)))
            .hash(hasher);
        return resource
            .clone()
            .try_cast::<Script>()
            .ok()
            .map(|it| it.get_source_code().hash_u32())
            .hash(hasher);
    }
    for property in resource.get_property_list().iter_shared() {
        let usage = property.at("usage").try_to::<PropertyUsageFlags>();
        if usage.is_ok_and(|usage| usage.is_set(PropertyUsageFlags::STORAGE)) {
            feed(
                &resource.get(&StringName::from(&property.at("name").stringify())),
                depth - 1,
                hasher,
            );
        }
    }
}
