//! One world's copy of a block type's material.

use godot::classes::{Shader, ShaderMaterial};
use godot::prelude::*;

/// Worlds may share a library, and each sets its own daylight and place on its materials. So each
/// draws with a copy, which follows what the game does to the original.
pub struct MaterialCopy {
    pub original: Gd<ShaderMaterial>,
    pub copy: Gd<ShaderMaterial>,
    /// The uniforms that are the game's to set.
    uniforms: Vec<StringName>,
}

impl MaterialCopy {
    pub fn new(original: Gd<ShaderMaterial>) -> Self {
        Self { original, copy: ShaderMaterial::new_gd(), uniforms: Vec::new() }
    }

    /// Takes over what has changed in the original.
    pub fn follow(&mut self) {
        let Self { original, copy, uniforms } = self;
        if let Some(shader) =
            original.get_shader().filter(|it| copy.get_shader().as_ref() != Some(it))
        {
            copy.set_shader(&shader);
            copy.set_render_priority(original.get_render_priority());
            let is_the_games = |name: &String| !name.trim_start_matches('_').starts_with("loam_");
            *uniforms =
                uniforms_of(shader).iter().filter(|it| is_the_games(it)).map(Into::into).collect();
        }
        for name in uniforms.iter() {
            let value = original.get_shader_parameter(name);
            if value != copy.get_shader_parameter(name) {
                copy.set_shader_parameter(name, &value);
            }
        }
    }
}

/// Whether `material`'s shader compiles, and has the include that decodes a world's quads.
pub fn can_draw_blocks(material: &Gd<ShaderMaterial>) -> bool {
    material.get_shader().is_some_and(|it| uniforms_of(it).iter().any(|it| it == "loam_daylight"))
}

fn uniforms_of(shader: Gd<Shader>) -> Vec<String> {
    let name =
        |uniform: Variant| Some(uniform.try_to::<VarDictionary>().ok()?.get("name")?.to_string());
    shader.get_shader_uniform_list().iter_shared().filter_map(name).collect()
}
