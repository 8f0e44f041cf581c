//! The JSON of a Java block model, as Blockbench exports it.

use std::collections::BTreeMap;

use encoding_rs::UTF_8;
use glam::{EulerRot, Mat3, Vec2, Vec3};
use loam_map::Aabb;
use serde::Deserialize;

use crate::error::{FormatError, damaged};
use crate::reading::JSON;

const MAX_BYTES: usize = 4 << 20;
/// Twice this is the most triangles that a block's mesh may have.
const MAX_FACES: usize = 2048;
/// The most parts of a block type.
const MAX_TEXTURES: usize = 64;
/// How far from its cell a corner may be, in sixteenths. Minecraft allows half of this.
const MAX_REACH: f32 = 64.0;

/// One model file. With no elements of its own, it has those of its parent.
#[derive(Debug, Deserialize)]
pub struct BlockModel {
    /// The model that this one builds on, such as `block/cube_all`.
    pub parent: Option<String>,
    #[serde(default)]
    textures: BTreeMap<String, Texture>,
    elements: Option<Vec<Element>>,
    /// Only Blockbench's own projects have this.
    meta: Option<serde::de::IgnoredAny>,
}

/// All of a model that has one texture.
#[derive(Debug, Default)]
pub struct ModelPart {
    /// Such as `mypack:block/oak`. It begins with `#` if the model does not say.
    pub texture: String,
    /// Each face's corners, clockwise from outside, in the unit cell and in the texture.
    pub faces: Vec<[(Vec3, Vec2); 4]>,
    /// The box round each of its elements, cut to the cell.
    pub boxes: Vec<Aabb>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "the name of a texture")]
enum Texture {
    Name(String),
    Settings { sprite: String },
}

#[derive(Debug, Deserialize)]
struct Element {
    from: Vec3,
    to: Vec3,
    #[serde(default)]
    rotation: Rotation,
    #[serde(default)]
    faces: BTreeMap<Side, ElementFace>,
}

/// An angle about one axis, or one about each. They are in degrees.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Rotation {
    origin: Vec3,
    axis: Option<Axis>,
    angle: f32,
    x: f32,
    y: f32,
    z: f32,
    rescale: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Axis {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Side {
    North,
    East,
    South,
    West,
    Up,
    Down,
}

#[derive(Debug, Deserialize)]
struct ElementFace {
    texture: String,
    uv: Option<[f32; 4]>,
    #[serde(default)]
    rotation: f32,
}

impl BlockModel {
    /// Reads a file in UTF-8, or in UTF-16 if it is marked so.
    pub fn read(bytes: &[u8]) -> Result<Self, FormatError> {
        if bytes.len() > MAX_BYTES {
            return Err(FormatError::TooLarge(format!(
                "a model is at most {} MiB",
                MAX_BYTES >> 20
            )));
        }
        let (text, ..) = UTF_8.decode(bytes);
        JSON.check(text.trim_start().as_bytes())?;
        let model: Self = serde_json::from_str(&text).map_err(|error| match error.is_eof() {
            true => FormatError::Cut,
            false if text.contains("\"model_format\"") => not_exported(),
            false => damaged(format!("{:.200}", error.to_string())),
        })?;
        if model.meta.is_some() { Err(not_exported()) } else { Ok(model) }
    }

    /// Whether the model needs no parent for its shape.
    pub fn has_elements(&self) -> bool {
        self.elements.is_some()
    }

    /// Takes what the model lacks from its `parent`, and then has that one's parent.
    pub fn inherit(&mut self, mut parent: Self) {
        parent.textures.append(&mut self.textures);
        *self = Self { elements: self.elements.take().or(parent.elements), ..parent };
    }

    /// The model's faces, by texture.
    pub fn parts(&self) -> Result<Vec<ModelPart>, FormatError> {
        let (mut parts, mut count) = (Vec::<ModelPart>::new(), 0);
        for (element, number) in self.elements.iter().flatten().zip(1..) {
            let corners: [Vec3; 8] = std::array::from_fn(|bits| {
                element
                    .placed(element.point([1, 2, 4].map(|bit| (bits & bit).min(1) as f32).into()))
            });
            if !corners.iter().all(|it| it.abs().cmple(Vec3::splat(MAX_REACH / 16.0)).all()) {
                return Err(damaged(format!("its element {number} reaches past {MAX_REACH}")));
            }
            let [min, max] =
                [Vec3::min, Vec3::max].map(|pick| corners.into_iter().fold(corners[0], pick));
            let bounds = Aabb::new(min, max).intersection(Aabb::CELL);
            for (&side, face) in &element.faces {
                let Some(corners) = element.corners(side, face) else { continue };
                let texture = self.texture(&face.texture);
                let at = parts.iter().position(|it| it.texture == texture).unwrap_or_else(|| {
                    parts.push(ModelPart { texture: texture.into(), ..ModelPart::default() });
                    parts.len() - 1
                });
                let ModelPart { faces, boxes, .. } = &mut parts[at];
                faces.push(corners);
                boxes.extend(bounds.filter(|it| boxes.last() != Some(it)));
                count += 1;
                if count > MAX_FACES || parts.len() > MAX_TEXTURES {
                    let limits =
                        format!("it has over {MAX_FACES} faces or {MAX_TEXTURES} textures");
                    return Err(FormatError::TooLarge(limits));
                }
            }
        }
        if parts.is_empty() {
            return Err(FormatError::Unsupported("no Java block model with any faces".into()));
        }
        Ok(parts)
    }

    /// Follows references such as `#side`, though not round and round.
    fn texture<'a>(&'a self, mut name: &'a str) -> &'a str {
        for _ in 0..16 {
            let Some(Texture::Name(next) | Texture::Settings { sprite: next }) =
                self.textures.get(name.trim_start_matches('#'))
            else {
                break;
            };
            name = next;
            if !name.starts_with('#') {
                break;
            }
        }
        name
    }
}

impl Element {
    /// The point that is so much of the way from `from` to `to`, on each axis.
    fn point(&self, way: Vec3) -> Vec3 {
        self.from + (self.to - self.from) * way
    }

    /// Where a `point` of the element ends up in the unit cell.
    fn placed(&self, point: Vec3) -> Vec3 {
        let Rotation { origin, axis, angle, x, y, z, rescale } = self.rotation;
        let angles = axis.map_or(Vec3::new(x, y, z), |axis| Vec3::AXES[axis as usize] * angle);
        let [x, y, z] = angles.to_array().map(f32::to_radians);
        let turn = Mat3::from_euler(EulerRot::ZYX, z, y, x);
        // Stretched, a turned element spans as much of the cell as it did.
        let stretch = Vec3::AXES
            .map(|it| if rescale { (turn * it).abs().max_element().recip() } else { 1.0 });
        (origin + turn * ((point - origin) * Vec3::from(stretch))) / 16.0
    }

    /// `None` if the face has no area.
    fn corners(&self, side: Side, face: &ElementFace) -> Option<[(Vec3, Vec2); 4]> {
        let (right, down) = match side {
            Side::North => (Vec3::NEG_X, Vec3::NEG_Y),
            Side::East => (Vec3::NEG_Z, Vec3::NEG_Y),
            Side::South => (Vec3::X, Vec3::NEG_Y),
            Side::West => (Vec3::Z, Vec3::NEG_Y),
            Side::Up => (Vec3::X, Vec3::Z),
            Side::Down => (Vec3::X, Vec3::NEG_Z),
        };
        let points = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(u, v)| self.point((down.cross(right) + right * u + down * v + 1.0) / 2.0));
        if points[0] == points[1] || points[1] == points[2] {
            return None;
        }
        // Unless it says, a face shows the part of the texture that a whole cube would have there.
        let projected = |at: usize| [right, down].map(|axis| (points[at] - 8.0).dot(axis) + 8.0);
        let ([left, top], [right, bottom]) = (projected(0), projected(2));
        let [left, top, right, bottom] = face.uv.unwrap_or([left, top, right, bottom]);
        let mut uvs = [[left, top], [right, top], [right, bottom], [left, bottom]];
        uvs.rotate_right((face.rotation as i32 / 90).rem_euclid(4) as usize);
        let uvs =
            uvs.map(|uv| (Vec2::from(uv) / 16.0).clamp(Vec2::splat(-16.0), Vec2::splat(16.0)));
        Some(std::array::from_fn(|at| (self.placed(points[at]), uvs[at])))
    }
}

fn not_exported() -> FormatError {
    FormatError::Unsupported("a Blockbench project: export it as a Java block model".into())
}
