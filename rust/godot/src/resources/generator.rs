//! `LoamGenerator`, and its two simple kinds.

use godot::prelude::*;
use loam_terrain::{FlatSettings, GeneratorSettings};

use super::LoamVolume;
use super::heightmap::LoamHeightmapGenerator;
use super::terrain::LoamTerrainGenerator;
use crate::failure::Failure;
use crate::threads::Locked;

/// What fills a `LoamWorld` where nothing has been changed.
///
/// Use a `LoamTerrainGenerator`, a `LoamHeightmapGenerator` or a `LoamFlatGenerator`, or extend
/// `LoamScriptGenerator`. A world reads its generator as it opens.
// It must stay without members, and is never bound: see `entry/mod.rs`.
#[derive(GodotClass)]
#[class(no_init, tool, base = Resource)]
pub struct LoamGenerator {}

/// Level ground of one block.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamFlatGenerator {
    /// What fills every cell below `height`.
    #[export]
    #[init(val = "stone".into())]
    block: StringName,
    /// The Y of the lowest empty cells.
    #[export]
    height: i32,
}

/// A generator written in GDScript. Extend it, and override `_generate`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamScriptGenerator {
    /// A flat, terrain or heightmap generator whose output the script starts from. With none, that is air.
    #[export]
    base: Option<Gd<LoamGenerator>>,
    resource: Base<Resource>,
}

#[godot_api]
impl LoamScriptGenerator {
    /// Fills one part of the world. The cell `c` of `volume` is the world's `origin + c * step`,
    /// and holds what `base` made there, or air. What is put outside it is left out, with no error.
    ///
    /// `step` is 1 for the world itself, and 2 to 64 for the far view, which shows what the script
    /// makes at those places. A script that returns at once for those leaves the far view to `base`.
    ///
    /// It runs on the main thread, within `LoamWorld.frame_budget_msec`, in any order and perhaps
    /// more than once for one place. So the result should depend on the arguments alone.
    #[func(virtual, gd_self)]
    #[allow(unused_variables, reason = "the names show in Godot's help")]
    pub fn generate(
        this: Gd<Self>,
        volume: Gd<LoamVolume>,
        origin: Vector3i,
        step: i64,
        world_seed: i64,
    ) {
    }
}

/// What a generator resource says, once it is read.
pub struct GeneratorSetup {
    pub settings: GeneratorSettings,
    pub script: Option<Gd<LoamScriptGenerator>>,
}

impl GeneratorSetup {
    /// Reads `generator`. With none, it gives the default terrain.
    pub fn new(generator: Option<&Gd<LoamGenerator>>) -> Result<Self, Failure> {
        let Some(generator) = generator.map(|generator| generator.clone().upcast::<Resource>())
        else {
            return Ok(Self { settings: GeneratorSettings::default(), script: None });
        };
        let Ok(script) = generator.clone().try_cast::<LoamScriptGenerator>() else {
            return Ok(Self { settings: native_settings(generator)?, script: None });
        };
        if script.get_script().is_none() {
            return Err(Failure::invalid(
                "the LoamScriptGenerator has no script: extend it and override _generate()",
            ));
        }
        let base = script.locked().base.clone().map(|base| native_settings(base.upcast()));
        Ok(Self { settings: base.unwrap_or(Ok(GeneratorSettings::Empty))?, script: Some(script) })
    }
}

fn native_settings(generator: Gd<Resource>) -> Result<GeneratorSettings, Failure> {
    match_class! { generator,
        flat @ LoamFlatGenerator => {
            let flat = flat.locked();
            Ok(GeneratorSettings::Flat(FlatSettings { block: flat.block.to_string(), height: flat.height }))
        },
        heights @ LoamHeightmapGenerator => Ok(GeneratorSettings::Heightmap(heights.locked().settings()?)),
        terrain @ LoamTerrainGenerator => Ok(GeneratorSettings::Terrain(terrain.locked().settings()?)),
        _ => Err(Failure::invalid("a LoamScriptGenerator's base must be a flat, terrain or heightmap generator")),
    }
}
