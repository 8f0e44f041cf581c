//! Reading a block type's states and parts, and working out each combination of those states.

use godot::prelude::*;
use loam_map::{BlockTable, BlockType, Face, Part, Shape, Sides, StateValue};
use rustc_hash::FxHashSet;

use super::LoamBlockType;
use super::block_part::LoamBlockPart;
use crate::threads::Locked;

const MAX_STATES: usize = 16;
const MAX_PARTS: usize = 64;
/// In all of a type's parts, since each combination of states has its own copy.
const MAX_PART_BOXES: usize = 256;
/// The keys of a part's `when` that stand for connections, unless the type has a state of that name.
const SIDES: [(&str, Face); 6] = [
    ("north", Face::Front),
    ("east", Face::Right),
    ("south", Face::Back),
    ("west", Face::Left),
    ("up", Face::Top),
    ("down", Face::Bottom),
];

/// A state's name, and some values.
type State = (String, Vec<StateValue>);

/// A part, with all that it goes by and all that it changes.
struct ConditionalPart {
    part: Part,
    when: Vec<State>,
    light: [u8; 3],
    /// Whether turning the block would show.
    has_sides: bool,
}

/// `whole` in each combination of the states of `resource`, the default first.
pub fn expand(
    resource: &LoamBlockType,
    whole: BlockType,
    fault: &mut impl FnMut(&str),
) -> Vec<BlockType> {
    if whole.is_fluid() && !(resource.states.is_empty() && resource.parts.is_empty()) {
        fault("is a fluid, so its states and parts are left out");
        return vec![whole];
    }
    let states = read_states(&resource.states).unwrap_or_else(|problem| {
        fault(&format!("has states that are left out: {problem}"));
        Vec::new()
    });
    let parts = read_parts(resource, &whole, &states, fault);
    if whole.shape == Shape::Parts && parts.iter().all(|it| it.part.shape == Shape::Empty) {
        fault("has SHAPE_PARTS, and no parts with boxes or a mesh");
    }
    // Every state is turned or none is, so that a change of state never turns a block.
    let is_plain = whole.is_plain && parts.iter().all(|it| !it.has_sides);
    let combination = |mut number: usize| {
        let mut kind = BlockType { is_variant: number > 0, is_plain, ..whole.clone() };
        for (name, values) in &states {
            kind.states.push((name.clone(), values[number % values.len()].clone()));
            number /= values.len();
        }
        for ConditionalPart { part, when, light, .. } in &parts {
            if when
                .iter()
                .all(|(name, values)| kind.state(name).is_some_and(|it| values.contains(it)))
            {
                kind.light = std::array::from_fn(|channel| kind.light[channel].max(light[channel]));
                kind.parts.push(part.clone());
            }
        }
        kind
    };
    (0..states.iter().map(|(_, values)| values.len()).product()).map(combination).collect()
}

pub fn read_light(light: Vector3i, fault: &mut impl FnMut(&str)) -> [u8; 3] {
    let levels = light.to_array().map(|level| level.clamp(0, 15) as u8);
    if levels.map(i32::from) != light.to_array() {
        fault("has a light outside 0 to 15");
    }
    levels
}

/// The value of a state that a script has given, if it can be one.
pub fn state_value(value: &Variant) -> Option<StateValue> {
    match value.get_type() {
        VariantType::BOOL => Some(StateValue::Bool(value.booleanize())),
        VariantType::INT => Some(StateValue::Int(value.to())),
        _ => word(value).map(StateValue::Text),
    }
}

/// The value of a state, for a script.
pub fn state_variant(value: &StateValue) -> Variant {
    match value {
        StateValue::Bool(value) => value.to_variant(),
        StateValue::Int(value) => value.to_variant(),
        StateValue::Text(value) => value.to_variant(),
    }
}

/// A block's states, for a script.
pub fn states_dictionary(states: &[(String, StateValue)]) -> VarDictionary {
    let mut all = VarDictionary::new();
    states.iter().for_each(|(name, value)| all.set(name.as_str(), &state_variant(value)));
    all
}

/// The states in the order of their names.
fn read_states(given: &VarDictionary) -> Result<Vec<State>, String> {
    const WORD: &str = "1 to 32 bytes with no [, ], = or comma";
    if given.len() > MAX_STATES {
        return Err(format!("there are over {MAX_STATES}"));
    }
    let (mut states, mut combinations) = (Vec::<State>::new(), 1usize);
    for (name, values) in given.iter_shared() {
        let name =
            word(&name).ok_or_else(|| format!("the name {name} is not a string of {WORD}"))?;
        let values = elements(&values).filter(|it| !it.is_empty());
        let values = values.ok_or_else(|| format!("{name:?} needs an array of its values"))?;
        combinations = combinations.saturating_mul(values.len());
        if combinations > BlockTable::MAX_COMBINATIONS {
            return Err(format!("they have over {} combinations", BlockTable::MAX_COMBINATIONS));
        }
        let read = |it| {
            state_value(it).ok_or_else(|| {
                format!("the value {it} of {name:?} is no bool, int, or string of {WORD}")
            })
        };
        let values = values.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        let mut texts = FxHashSet::default();
        if let Some(twice) = values.iter().find(|it| !texts.insert(it.to_string())) {
            return Err(format!("{name:?} has the value {twice} twice"));
        }
        states.push((name, values));
    }
    states.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(states)
}

fn read_parts(
    resource: &LoamBlockType,
    whole: &BlockType,
    states: &[State],
    fault: &mut impl FnMut(&str),
) -> Vec<ConditionalPart> {
    if resource.parts.len() > MAX_PARTS {
        fault(&format!("has over {MAX_PARTS} parts, and the rest are left out"));
    }
    let (mut parts, mut boxes) = (Vec::new(), 0);
    for (given, index) in resource.parts.iter_shared().take(MAX_PARTS).zip(0..) {
        let mut fault = |what: &str| fault(&format!("has a part, number {index}, that {what}"));
        let Some(given) = given else {
            fault("is empty: give it a LoamBlockPart");
            continue;
        };
        let given = given.locked();
        let (mut part, textures) = (given.read(index, &mut fault), given.textures());
        let light = read_light(given.light, &mut fault);
        if whole.shape == Shape::Parts
            && given.has_shape()
            && given.textures_in(&resource.textures()).on(given.mesh.as_ref()).lacks_texture()
        {
            fault("has a side with no texture: set its texture or the type's, or a color");
        }
        if let Shape::Boxes(own) | Shape::Mesh(own) = &part.shape {
            boxes += own.len();
        }
        boxes += part.collision.as_ref().map_or(0, Vec::len);
        let when = read_when(&given, states, &mut part).and_then(|when| {
            let goes_by_sides = [part.connected, part.unconnected] != [Sides::default(); 2];
            let changes_all = light != [0; 3] || !(given.has_shape() || part.collision.is_some());
            match () {
                _ if boxes > MAX_PART_BOXES => {
                    Err(format!("it takes the parts past {MAX_PART_BOXES} boxes in all"))
                }
                _ if goes_by_sides && changes_all => {
                    Err("its when names a side, so it needs a shape and can give no light".into())
                }
                _ if goes_by_sides && whole.connects_to.is_empty() => {
                    Err("its when names a side, and the type's connects_to is empty".into())
                }
                _ => Ok(when),
            }
        });
        let has_sides = given.has_shape() || part.collision.is_some() || !textures.is_uniform();
        match when {
            Ok(when) => parts.push(ConditionalPart { part, when, light, has_sides }),
            Err(problem) => fault(&format!("is left out: {problem}")),
        }
    }
    parts
}

/// The states that a part goes by. Its connections are put in `part`.
fn read_when(
    given: &LoamBlockPart,
    states: &[State],
    part: &mut Part,
) -> Result<Vec<State>, String> {
    let mut when = Vec::new();
    for (key, values) in given.when.iter_shared() {
        let (key, values) =
            (key.stringify().to_string(), elements(&values).unwrap_or(vec![values]));
        let side = SIDES.iter().find(|(name, _)| *name == key).map(|&(_, side)| side);
        let state = states.iter().find(|(name, _)| *name == key).map(|(_, all)| &all[..]);
        let either = [false, true].map(StateValue::Bool);
        let possible = state.or(side.map(|_| &either[..]));
        let possible = possible
            .ok_or_else(|| format!("its when names {key:?}, which is no state and no side"))?;
        let read = |value: &Variant| {
            let known = state_value(value).filter(|it| possible.contains(it));
            known.ok_or_else(|| format!("its when can never hold, since {key:?} is never {value}"))
        };
        let values = values.iter().map(read).collect::<Result<Vec<_>, _>>()?;
        match (side.filter(|_| state.is_none()), either.map(|it| values.contains(&it))) {
            _ if values.is_empty() => return Err(format!("its when has no value for {key:?}")),
            (None, _) => when.push((key, values)),
            (Some(side), [false, true]) => part.connected = part.connected.with(side),
            (Some(side), [true, false]) => part.unconnected = part.unconnected.with(side),
            (Some(_), _) => {}
        }
    }
    Ok(when)
}

fn word(value: &Variant) -> Option<String> {
    let is_text = matches!(value.get_type(), VariantType::STRING | VariantType::STRING_NAME);
    is_text.then(|| value.stringify().to_string()).filter(|it| StateValue::is_word(it))
}

/// What is in an array of any kind that can hold a state's values.
fn elements(value: &Variant) -> Option<Vec<Variant>> {
    let is_packed = matches!(
        value.get_type(),
        VariantType::PACKED_STRING_ARRAY
            | VariantType::PACKED_INT32_ARRAY
            | VariantType::PACKED_INT64_ARRAY
    );
    match is_packed {
        true => value.try_to_relaxed::<VarArray>().ok().map(|it| it.iter_shared().collect()),
        false => value.try_to::<AnyArray>().ok().map(|it| it.iter_shared().collect()),
    }
}
