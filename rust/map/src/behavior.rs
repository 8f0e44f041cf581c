//! What the simulation does with a kind of block.

use std::ops::RangeInclusive;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

/// What the simulation does with the blocks of a [`BlockType`](crate::BlockType). The default does
/// nothing, unless it is a fluid's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Behavior {
    /// Whether the block falls through air and fluids, as sand does.
    pub falls: bool,
    /// What must hold the block up. Without that, it drops.
    pub support: Support,
    /// For a fluid, the ticks from one move to the next.
    pub flow_interval: u8,
    /// For a fluid, what it becomes against another fluid.
    pub hardens_into: Option<String>,
    /// The type that the block spreads onto in the light, and turns back into under cover.
    pub spreads_onto: Option<String>,
    /// The level that the block rises to in the light.
    pub growth_stages: u8,
    /// The names and tags of the blocks that it grows on. With none, it grows on any.
    pub grows_on: Vec<String>,
    /// The tree that the block becomes after its last growth stage.
    pub tree: Option<Sapling>,
    /// The trunk types that keep the block from decaying. With none, it is not a leaf.
    pub leaf_of: Vec<String>,
    /// The mean ticks that one step of spreading, dying, growing or decaying takes.
    pub growth_ticks: u32,
    /// For a door, what it becomes when a walker opens it.
    pub opens_into: Option<String>,
    /// Whether paths keep out of the block, and off it.
    pub hazard: bool,
    /// Whether bodies climb in the block, as on a ladder.
    pub climbable: bool,
    /// How well what stands on the block grips it: 1 as usual, and near 0 on ice.
    #[serde(deserialize_with = "friction")]
    pub friction: f32,
    /// How much of its speed a body keeps as it bounces off the block's top: 0 to 1.
    #[serde(deserialize_with = "bounce")]
    pub bounce: f32,
    /// What the speed of a body on or in the block is multiplied by.
    #[serde(deserialize_with = "speed_scale")]
    pub speed_scale: f32,
}

impl Behavior {
    /// What `friction` and `bounce` may be.
    pub const FRACTIONS: RangeInclusive<f32> = 0.0..=1.0;
    /// What `speed_scale` may be.
    pub const SPEED_SCALES: RangeInclusive<f32> = 0.01..=4.0;
}

/// What holds a block up. A fluid washes away any that needs it and is not solid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Support {
    /// The block needs no support.
    None,
    /// A solid block, or one of the same type, at the block's foot.
    Below,
    /// A solid block below or beside the block.
    BelowOrBeside,
}

/// The tree that a block grows into.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sapling {
    /// The tree's outline.
    pub form: TreeForm,
    /// The block type of the trunk and the branches.
    pub trunk: String,
    /// The block type of the crown. Empty for none.
    pub leaf: String,
    /// The least and the most cells from the tree's foot to its top.
    pub heights: [u8; 2],
}

/// The outline of a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TreeForm {
    /// A broad, billowing crown, as an oak has. A very low one is a bush.
    #[default]
    Round,
    /// A slender, upright crown, as a birch has.
    Oval,
    /// Tiers that narrow to a tip, as a pine has.
    Conifer,
    /// A bare stem, with arms if it is tall, as a cactus has. Its leaf block is a cap.
    Column,
}

impl TreeForm {
    /// The most cells from the foot of any tree to its top.
    pub const MAX_HEIGHT: i32 = 48;
}

impl Default for Behavior {
    fn default() -> Self {
        Self {
            falls: false,
            support: Support::None,
            flow_interval: 2,
            hardens_into: None,
            spreads_onto: None,
            growth_stages: 0,
            grows_on: Vec::new(),
            tree: None,
            leaf_of: Vec::new(),
            growth_ticks: 80,
            opens_into: None,
            hazard: false,
            climbable: false,
            friction: 1.0,
            bounce: 0.0,
            speed_scale: 1.0,
        }
    }
}

fn friction<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "friction", Behavior::FRACTIONS)
}

fn bounce<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "bounce", Behavior::FRACTIONS)
}

fn speed_scale<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f32, D::Error> {
    within(deserializer, "speed_scale", Behavior::SPEED_SCALES)
}

/// Reads a number that bodies move by, and refuses one that no game could have set.
fn within<'de, D: Deserializer<'de>>(
    deserializer: D,
    property: &str,
    range: RangeInclusive<f32>,
) -> Result<f32, D::Error> {
    let value = f32::deserialize(deserializer)?;
    if !range.contains(&value) {
        let (low, high) = range.into_inner();
        let fault = format!("a block type has a {property} of {value}, outside {low} to {high}");
        return Err(D::Error::custom(fault));
    }
    Ok(value)
}
