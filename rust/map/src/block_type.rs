//! How a kind of block behaves. How it looks is the mesher's concern.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::{Aabb, Behavior, Block, MAX_LEVEL};

/// The form of a block within its cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Nothing: air.
    Empty,
    /// The whole cell.
    Cube,
    /// Some boxes, as slabs and stairs are.
    Boxes(Vec<Aabb>),
    /// Two crossed sheets, as plants are.
    Cross,
    /// A mesh, which rays and bodies take for these boxes.
    Mesh(Vec<Aabb>),
    /// Filled up to its level.
    Fluid,
}

/// How much of what is behind a block shows through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transparency {
    /// Nothing.
    Opaque,
    /// Each texel is all there or not at all.
    Cutout,
    /// Texels are blended by their alpha.
    Blended,
}

/// A kind of block. Saves hold it as JSON, so a field may be added but not renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlockType {
    /// The name that scripts, saves and peers use for the type.
    pub name: String,
    /// The form of the block within its cell.
    pub shape: Shape,
    /// How much shows through the block. Only an opaque cube hides its neighbours and stops light.
    pub transparency: Transparency,
    /// The red, green and blue light that the block gives, each 0 to 15.
    pub light: [u8; 3],
    /// Whether the block stops bodies. A fluid never does.
    pub solid: bool,
    /// Whether the block ends direct sky light though it is see-through, as leaves do.
    pub shady: bool,
    /// The fluid that this one is an endless spring of. The two are drawn as one body.
    pub spring_of: Option<String>,
    /// The type's former names. Saved blocks that have one open as this type.
    pub aliases: Vec<String>,
    /// The block's sRGB colour from afar, as on a map.
    pub color: [u8; 3],
    /// Whether brushes spare the block.
    #[serde(default)]
    pub indestructible: bool,
    /// Whether the block is a cube with all sides alike, so that a paste need not turn it.
    #[serde(default)]
    pub is_plain: bool,
    /// What the simulation does with the block.
    #[serde(default)]
    pub behavior: Behavior,
    /// Whether the type only keeps the place of a saved one that the game no longer has.
    #[serde(skip)]
    pub is_placeholder: bool,
}

impl BlockType {
    /// A solid, opaque cube.
    pub fn cube(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            shape: Shape::Cube,
            transparency: Transparency::Opaque,
            light: [0; 3],
            solid: true,
            shady: false,
            spring_of: None,
            aliases: Vec::new(),
            color: [128; 3],
            indestructible: false,
            is_plain: false,
            behavior: Behavior::default(),
            is_placeholder: false,
        }
    }

    /// Stands in for a type that is known only by name. As a cube, it keeps any orientation and level.
    /// For a colour's name, it is that colour.
    pub fn placeholder(name: impl Into<String>) -> Self {
        let cube = Self::cube(name);
        Self::of_color(&cube.name).unwrap_or(Self {
            is_placeholder: true,
            color: [255, 0, 220],
            ..cube
        })
    }

    /// The plain cube that any world has for a name of the form `#rrggbb`.
    pub fn of_color(name: &str) -> Option<Self> {
        let digits = name.strip_prefix('#').filter(|it| {
            it.len() == 6 && it.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
        })?;
        let [_, color @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some(Self { color, is_plain: true, ..Self::cube(name) })
    }

    /// The name of the plain cube of a colour: `#rrggbb`.
    pub fn color_name([red, green, blue]: [u8; 3]) -> String {
        format!("#{red:02x}{green:02x}{blue:02x}")
    }

    /// Whether the block hides the faces that touch it and lets no light in.
    #[inline]
    pub fn is_opaque_cube(&self) -> bool {
        matches!(self.shape, Shape::Cube) && self.transparency == Transparency::Opaque
    }

    /// Whether the block is a fluid.
    #[inline]
    pub fn is_fluid(&self) -> bool {
        matches!(self.shape, Shape::Fluid)
    }

    /// Whether bodies collide with the block.
    #[inline]
    pub fn stops_bodies(&self) -> bool {
        self.solid && !matches!(self.shape, Shape::Empty | Shape::Fluid)
    }

    /// Whether direct sky light ends above the block.
    #[inline]
    pub fn dims_sky(&self) -> bool {
        match self.shape {
            Shape::Empty => false,
            Shape::Fluid => true,
            Shape::Cross => self.shady,
            Shape::Cube => self.shady || self.transparency == Transparency::Opaque,
            Shape::Boxes(_) | Shape::Mesh(_) => {
                self.shady || (self.solid && self.transparency == Transparency::Opaque)
            }
        }
    }

    /// The name of the fluid that the block is part of: its own, unless it is a spring.
    pub fn fluid_name(&self) -> &str {
        self.spring_of.as_deref().unwrap_or(&self.name)
    }

    /// The boxes within its cell that rays and bodies take `block` for. `block` must be of this
    /// type.
    #[inline]
    pub fn boxes(&self, block: Block) -> impl Iterator<Item = Aabb> {
        // Slimmer than the sheets, so that the ground round a plant can still be pointed at.
        const PLANT: Aabb =
            Aabb { min: Vec3::new(0.125, 0.0, 0.125), max: Vec3::new(0.875, 0.875, 0.875) };
        let (boxes, height): (&[Aabb], f32) = match &self.shape {
            Shape::Empty => (&[], 1.0),
            Shape::Cube => (&[Aabb::CELL], 1.0),
            Shape::Boxes(boxes) | Shape::Mesh(boxes) => (boxes, 1.0),
            Shape::Cross => (&[PLANT], 1.0),
            Shape::Fluid => (&[Aabb::CELL], f32::from(block.level()) / f32::from(MAX_LEVEL)),
        };
        boxes.iter().map(move |part| {
            Aabb { min: part.min, max: part.max.with_y(part.max.y * height) }
                .turned(block.orientation())
        })
    }
}
