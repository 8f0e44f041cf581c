//! Reading a `LoamFormulaGenerator`'s inputs.

use std::collections::BTreeMap;

use godot::classes::Curve as GodotCurve;
use godot::prelude::*;
use loam_terrain::{Curve, CurvePoint, FastNoise, Fractal, Input, Warp};

use super::heightmap::LoamHeightmap;
use crate::failure::Failure;
use crate::threads::Locked;

pub fn read_inputs(inputs: &VarDictionary) -> Result<BTreeMap<String, Input>, Failure> {
    let read = |(name, value): (Variant, Variant)| {
        let input = input(&value).ok_or_else(|| {
            Failure::invalid(format!(
                "the generator's input {name} is {value}, but must be a number, a FastNoiseLite, a Curve or a LoamHeightmap"
            ))
        })?;
        Ok((name.to_string(), input))
    };
    inputs.iter_shared().map(read).collect()
}

fn input(value: &Variant) -> Option<Input> {
    if matches!(value.get_type(), VariantType::INT | VariantType::FLOAT) {
        return value.try_to_relaxed().ok().map(Input::Number);
    }
    match_class! { value.try_to::<Gd<Resource>>().ok()?,
        curve @ GodotCurve => Some(Input::Curve(read_curve(&curve))),
        heights @ LoamHeightmap => heights.locked().heights().map(Input::Heightmap),
        other => other.is_class("FastNoiseLite").then(|| Input::Noise(read_noise(&other))),
    }
}

fn read_curve(curve: &Gd<GodotCurve>) -> Curve {
    let point = |index| {
        let position = curve.get_point_position(index);
        let tangents = [curve.get_point_left_tangent(index), curve.get_point_right_tangent(index)];
        CurvePoint { offset: position.x, value: position.y, tangents }
    };
    Curve((0..curve.get_point_count()).map(point).collect())
}

/// By the properties' names, since a build of Godot may lack the class.
fn read_noise(noise: &Gd<Resource>) -> FastNoise {
    let real = |name: &str| noise.get(name).try_to_relaxed::<f32>().unwrap_or_default();
    let whole = |name: &str| noise.get(name).try_to::<i32>().unwrap_or_default();
    let fractal = |prefix: &str| Fractal {
        kind: whole(&format!("{prefix}_type")) as usize,
        octaves: whole(&format!("{prefix}_octaves")),
        lacunarity: real(&format!("{prefix}_lacunarity")),
        gain: real(&format!("{prefix}_gain")),
    };
    let warp = || Warp {
        kind: whole("domain_warp_type") as usize,
        amplitude: real("domain_warp_amplitude"),
        frequency: real("domain_warp_frequency"),
        fractal: fractal("domain_warp_fractal"),
    };
    FastNoise {
        noise_type: whole("noise_type") as usize,
        seed: whole("seed"),
        frequency: real("frequency"),
        offset: noise.get("offset").try_to::<Vector3>().unwrap_or_default().to_array(),
        fractal: fractal("fractal"),
        weighted_strength: real("fractal_weighted_strength"),
        ping_pong_strength: real("fractal_ping_pong_strength"),
        cellular_distance_function: whole("cellular_distance_function") as usize,
        cellular_return_type: whole("cellular_return_type") as usize,
        cellular_jitter: real("cellular_jitter"),
        warp: noise.get("domain_warp_enabled").booleanize().then(warp),
    }
}
