//! The properties of a `LoamBlockType` that the simulation goes by.

use godot::prelude::*;
use loam_map::{Behavior, MAX_LEVEL, Sapling, Support, TreeForm};
use loam_terrain::Tree;

use super::LoamBlockType;
use super::reading::optional_name;
use crate::convert::strings;
use crate::resources::terrain_parts::LoamTree;
use crate::threads::Locked;

const SUPPORTS: [Support; 3] = [Support::None, Support::Below, Support::BelowOrBeside];

impl LoamBlockType {
    pub(super) fn set_behavior(&mut self, behavior: &Behavior) {
        let name = |name: &Option<String>| name.as_deref().unwrap_or_default().into();
        (self.falls, self.support) = (behavior.falls, behavior.support as i32);
        self.flow_interval = behavior.flow_interval.into();
        (self.hardens_into, self.spreads_onto) =
            (name(&behavior.hardens_into), name(&behavior.spreads_onto));
        (self.growth_stages, self.growth_ticks) =
            (behavior.growth_stages.into(), behavior.growth_ticks as i32);
        (self.opens_into, self.hazard) = (name(&behavior.opens_into), behavior.hazard);
        (self.climbable, self.friction) = (behavior.climbable, behavior.friction);
        (self.bounce, self.speed_scale) = (behavior.bounce, behavior.speed_scale);
        self.grows_on = behavior.grows_on.iter().map(GString::from).collect();
        self.leaf_of = behavior.leaf_of.iter().map(GString::from).collect();
        self.tree = behavior.tree.clone().map(|Sapling { form, trunk, leaf, heights }| {
            let [min_height, max_height] = heights.map(i32::from);
            let tree = Tree {
                form,
                trunk_block: trunk,
                leaf_block: leaf,
                min_height,
                max_height,
                ..Tree::default()
            };
            Gd::from_object(LoamTree::from(&tree))
        });
    }

    /// Reads the type's behaviour. A value that is out of range is a `fault`, and the nearest one
    /// in range is used.
    pub(super) fn read_behavior(&self, fault: &mut impl FnMut(&str)) -> Behavior {
        let tree = self.tree.as_ref().and_then(|tree| {
            tree.locked()
                .read()
                .inspect_err(|_| fault("has a tree whose form is none of the FORM_ constants"))
                .ok()
        });
        let [friction, bounce, speed_scale] = [
            ("friction", self.friction, Behavior::FRACTIONS),
            ("bounce", self.bounce, Behavior::FRACTIONS),
            ("speed_scale", self.speed_scale, Behavior::SPEED_SCALES),
        ]
        .map(|(property, value, range)| {
            let (low, high) = range.into_inner();
            if !(low..=high).contains(&value) {
                fault(&format!("has a {property} outside {low} to {high}"));
            }
            // Unlike `clamp`, this turns NaN into a number.
            value.max(low).min(high)
        });
        let mut within = |property: &str, value: i32, low: i32, high: i32| {
            if !(low..=high).contains(&value) {
                fault(&format!("has a {property} outside {low} to {high}"));
            }
            value.clamp(low, high)
        };
        Behavior {
            falls: self.falls,
            opens_into: optional_name(&self.opens_into),
            hazard: self.hazard,
            climbable: self.climbable,
            friction,
            bounce,
            speed_scale,
            support: SUPPORTS[within("support", self.support, 0, 2) as usize],
            flow_interval: within("flow_interval", self.flow_interval, 1, u8::MAX.into()) as u8,
            hardens_into: optional_name(&self.hardens_into),
            spreads_onto: optional_name(&self.spreads_onto),
            growth_stages: within("growth_stages", self.growth_stages, 0, MAX_LEVEL.into()) as u8,
            growth_ticks: within("growth_ticks", self.growth_ticks, 1, i32::MAX) as u32,
            leaf_of: strings(&self.leaf_of),
            grows_on: strings(&self.grows_on),
            tree: tree.map(|tree| Sapling {
                form: tree.form,
                heights: [tree.min_height, tree.max_height]
                    .map(|it| within("tree height", it, 1, TreeForm::MAX_HEIGHT) as u8),
                trunk: tree.trunk_block,
                leaf: tree.leaf_block,
            }),
        }
    }
}
