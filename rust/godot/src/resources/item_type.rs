//! `LoamItemType` and `LoamRecipe`.

use godot::classes::{Mesh, Texture2D};
use godot::prelude::*;
use loam_items::{ItemType, Name, Recipe, Rules};
use loam_map::MAX_NAME_BYTES;

/// The word for an empty slot in a recipe's shape.
const GAP: &str = ".";

/// A kind of item, for `LoamItems`. Every block is an item without one, but may have one of its name.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamItemType {
    /// The name that scripts, recipes and saves use for the item: 1 to 128 bytes.
    #[var(get = get_item_name, set = set_item_name)]
    #[export]
    pub name: StringName,
    /// The item's former names. Stacks that were saved under one of them open as this item.
    #[export]
    pub aliases: PackedStringArray,
    /// The most in one slot, or in one stack on the ground: 1 to 1,000,000. With `durability` it is 1.
    #[export(range = (1.0, 999.0, or_greater))]
    #[init(val = ItemType::default().max_stack as i32)]
    max_stack: i32,
    /// Words such as "logs", by which a recipe can ask for any of several items.
    #[export]
    tags: PackedStringArray,
    /// The block that the item places, if that has another name, as with seeds.
    #[export]
    pub block: StringName,
    /// How long the item keeps a station with `fuel_slots` working. At 0 it is no fuel.
    #[export(range = (0.0, 100.0, 0.1, or_greater))]
    fuel_seconds: f32,

    /// What players see it called. Left empty, it is made from `name`. It is translated.
    #[export_group(name = "Look")]
    #[export]
    pub title: GString,
    /// The item's picture in a slot. With none, it is a picture of its block.
    #[export]
    pub icon: Option<Gd<Texture2D>>,
    /// What it looks like on the ground, with its origin at the bottom. With none, it is its block or its `icon`.
    #[export]
    pub mesh: Option<Gd<Mesh>>,

    /// The kind of tool that it is, such as "pickaxe". It suits the blocks whose `tool` is the same.
    #[export_group(name = "Tool")]
    #[export]
    tool: StringName,
    /// How many times as fast as a hand it digs the blocks that it suits.
    #[export(range = (0.1, 20.0, 0.1, or_greater))]
    #[init(val = ItemType::default().dig_speed)]
    dig_speed: f32,
    /// It gets the drops of the blocks that it suits, up to this `tool_tier`.
    #[export(range = (0.0, 255.0))]
    #[init(val = ItemType::default().tier.into())]
    tier: i32,
    /// How many blocks it digs before it breaks, or 0 for no limit. Its data counts those under `wear`.
    #[export(range = (0.0, 1000.0, or_greater))]
    durability: i32,
}

/// A way to make items of other items, for `LoamItems`.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamRecipe {
    /// What `LoamItems.request_craft` and saves know the recipe by. Left empty, it is that of the first result.
    #[var(get = get_recipe_name, set = set_recipe_name)]
    #[export]
    name: StringName,
    /// How many it takes of each item or tag, as in `{"planks": 2}`. A recipe with a `shape` needs none.
    #[export]
    ingredients: VarDictionary,
    /// How it is laid out in the crafting grid, or mirrored: a string for each row, with a word for each
    /// slot. A word is an item or a tag, or a dot for an empty slot, as in the row `". stick ."`.
    #[export]
    shape: PackedStringArray,
    /// How many it gives of each item, as in `{"stick": 4}`.
    #[export]
    results: VarDictionary,
    /// The name or a tag of the block that it is made at. Left empty, it is made by hand.
    #[export]
    station: StringName,
    /// How long it takes. Above 0, a station with `slots` makes it by itself, of what is put into it.
    #[export(range = (0.0, 60.0, 0.1, or_greater))]
    seconds: f32,
}

#[godot_api]
impl LoamItemType {
    /// Returns `name`.
    #[func]
    fn get_item_name(&self) -> StringName {
        self.name.clone()
    }

    /// Sets `name`.
    #[func]
    fn set_item_name(&mut self, name: StringName) {
        self.name = name;
    }
}

#[godot_api]
impl LoamRecipe {
    /// Returns `name`.
    #[func]
    fn get_recipe_name(&self) -> StringName {
        self.name.clone()
    }

    /// Sets `name`.
    #[func]
    fn set_recipe_name(&mut self, name: StringName) {
        self.name = name;
    }
}

impl LoamItemType {
    /// The error is a sentence that says what is wrong.
    pub fn read(&self) -> Result<(Name, ItemType), String> {
        let name = name_of(&self.name).ok_or_else(|| {
            format!("The item type \"{}\" needs a name of 1 to {MAX_NAME_BYTES} bytes", self.name)
        })?;
        let kind = ItemType {
            max_stack: self.max_stack.clamp(1, Rules::MAX_STACK as i32) as u32,
            tags: names(&self.tags),
            block: name_of(&self.block),
            tool: name_of(&self.tool),
            dig_speed: 1e6f32.min(0.001f32.max(self.dig_speed)),
            tier: self.tier.clamp(0, 255) as u8,
            durability: self.durability.max(0) as u32,
            fuel_ms: milliseconds(self.fuel_seconds).try_into().unwrap_or(u32::MAX),
        };
        Ok((name, kind))
    }
}

impl LoamRecipe {
    /// The error is a sentence that says what is wrong.
    pub fn read(&self) -> Result<Recipe, String> {
        let name = self.effective_name();
        let fault = |what: &str| format!("The recipe \"{name}\" {what}");
        let whole = |all: &VarDictionary, what: &str| {
            let counts =
                amounts(all).filter(|all| all.iter().all(|(_, count)| count.fract() == 0.0));
            let counts = counts.ok_or_else(|| {
                fault(&format!("has {what} that are not names with whole numbers"))
            })?;
            Ok::<Vec<_>, String>(
                counts.into_iter().map(|(item, count)| (item, count as u32)).collect(),
            )
        };
        let row = |row: &GString| {
            row.to_string().split_whitespace().map(|it| (it != GAP).then(|| it.into())).collect()
        };
        let shape: Vec<Vec<Option<Name>>> = self.shape.as_slice().iter().map(row).collect();
        let mut ingredients =
            if shape.is_empty() { whole(&self.ingredients, "ingredients")? } else { Vec::new() };
        for wanted in shape.iter().flatten().flatten() {
            match ingredients.iter_mut().find(|(known, _)| known == wanted) {
                Some((_, count)) => *count += 1,
                None => ingredients.push((wanted.clone(), 1)),
            }
        }
        let recipe = Recipe {
            results: whole(&self.results, "results")?,
            name: name_of(&name).ok_or_else(|| {
                fault(&format!("needs results, and a name of up to {MAX_NAME_BYTES} bytes"))
            })?,
            ingredients,
            shape,
            station: name_of(&self.station),
            duration_ms: milliseconds(self.seconds),
        };
        recipe.fault().map_or(Ok(recipe), |what| Err(fault(what)))
    }

    /// The name that requests know the recipe by.
    pub fn effective_name(&self) -> StringName {
        let first = self.results.keys_shared().next().filter(|_| self.name.is_empty());
        first.map_or(self.name.clone(), |item| StringName::from(&item.stringify()))
    }
}

/// `None` for a name that is empty or too long.
pub fn name_of(name: &StringName) -> Option<Name> {
    Some(name.to_string()).filter(|it| (1..=MAX_NAME_BYTES).contains(&it.len())).map(Name::from)
}

pub(super) fn names(all: &PackedStringArray) -> Vec<Name> {
    all.as_slice().iter().map(|name| name.to_string().into()).collect()
}

/// The entries of a dictionary, if they are all names with numbers of 0 or more.
pub(super) fn amounts(all: &VarDictionary) -> Option<Vec<(Name, f32)>> {
    let entry = |(name, amount): (Variant, Variant)| {
        let name =
            name.try_to::<GString>().map(|it| StringName::from(&it)).or_else(|_| name.try_to());
        let amount = amount.try_to::<i64>().map(|it| it as f64).or_else(|_| amount.try_to());
        Some((name_of(&name.ok()?)?, amount.ok().filter(|it| (0.0..=1e9).contains(it))? as f32))
    };
    all.iter_shared().map(entry).collect()
}

fn milliseconds(seconds: f32) -> u64 {
    (f64::from(Rules::MAX_SECONDS.min(0f32.max(seconds))) * 1000.0).round() as u64
}
