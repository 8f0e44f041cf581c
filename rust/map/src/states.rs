//! A block's states, and the text that names a block with them: `furnace[lit=true]`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The longest text of a block, with its states.
pub const MAX_TEXT_BYTES: usize = 2048;

/// The value of a state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "they are plain values")]
pub enum StateValue {
    Bool(bool),
    Int(i64),
    Text(String),
}

/// A block's name, and values for some of its states.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockText<'a> {
    /// The type's name.
    pub name: &'a str,
    /// In the order of their names.
    states: Vec<(&'a str, &'a str)>,
}

/// Why a text names no block.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum BlockError {
    #[error("there is no block named {0:?} in the world's library")]
    NoType(String),
    #[error(
        "{0:?} is no block: write one with states as \"furnace[lit=true,fuel=3]\", with each state once"
    )]
    Malformed(String),
    #[error("the block type {block:?} has no state {state:?}: its states are {known:?}")]
    NoState { block: String, state: String, known: Vec<String> },
    #[error("the state {state:?} of {block:?} cannot be {value:?}: its values are {known}")]
    NoValue { block: String, state: String, value: String, known: String },
    #[error("{block:?} cannot hold {fluid:?}: that takes a type with holds_fluid, and a fluid")]
    NotHeld { block: String, fluid: String },
}

impl StateValue {
    /// The longest name of a state, and the longest value.
    pub const MAX_BYTES: usize = 32;

    /// The value that `text` most likely is, where no type says.
    pub fn guess(text: &str) -> Self {
        let number = || text.parse().ok().map(Self::Int).filter(|it| it.to_string() == text);
        text.parse().ok().map(Self::Bool).or_else(number).unwrap_or_else(|| Self::Text(text.into()))
    }

    /// Whether `text` can be the name or the value of a state.
    pub fn is_word(text: &str) -> bool {
        (1..=Self::MAX_BYTES).contains(&text.len())
            && text.trim() == text
            && !text.contains(['[', ']', ',', '='])
    }
}

impl fmt::Display for StateValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Text(value) => value.fmt(f),
        }
    }
}

impl<'a> BlockText<'a> {
    /// Gives the fluid that a block holds, as a state would.
    pub const FLUID: &'static str = "@fluid";
    /// Gives which piece of a block of several cells it is.
    pub const PIECE: &'static str = "@piece";

    /// Whether `state` is a name that Loam keeps for itself.
    pub fn is_reserved(state: &str) -> bool {
        state.starts_with('@')
    }

    /// Reads `text`. If that has no list of states that is well formed, all of it is the name.
    pub fn new(text: &'a str) -> Self {
        let split = || {
            let (name, list) = text.strip_suffix(']')?.rsplit_once('[')?;
            let mut block = Self::bare(name);
            for pair in list.split(',') {
                let (state, value) = pair.split_once('=')?;
                let (state, value) = (state.trim(), value.trim());
                let is_sound = StateValue::is_word(state) && StateValue::is_word(value);
                if !is_sound || block.get(state).is_some() {
                    return None;
                }
                block.set(state, value);
            }
            (!name.is_empty() && text.len() <= MAX_TEXT_BYTES).then_some(block)
        };
        split().unwrap_or_else(|| Self::bare(text))
    }

    /// A name with no states.
    pub fn bare(name: &'a str) -> Self {
        Self { name, states: Vec::new() }
    }

    /// Whether this is a cell of a block of several, other than the main one.
    pub fn is_extra_cell(&self) -> bool {
        self.get(Self::PIECE).is_some_and(|piece| !piece.starts_with("0/"))
    }

    /// The states that are given, with their values.
    pub fn states(&self) -> &[(&'a str, &'a str)] {
        &self.states
    }

    /// The value of `state`, if that is given.
    pub fn get(&self, state: &str) -> Option<&'a str> {
        self.states.iter().find(|(name, _)| *name == state).map(|&(_, value)| value)
    }

    /// Gives `state` a value.
    pub fn set(&mut self, state: &'a str, value: &'a str) {
        match self.states.binary_search_by_key(&state, |&(name, _)| name) {
            Ok(at) => self.states[at].1 = value,
            Err(at) => self.states.insert(at, (state, value)),
        }
    }

    /// Takes `state` out of those that are given.
    pub fn remove(&mut self, state: &str) {
        self.states.retain(|&(name, _)| name != state);
    }

    /// Whether `block` is of this type, and has all the states that this gives.
    pub fn matches(&self, block: &BlockText) -> bool {
        self.name == block.name
            && self.states.iter().all(|&(it, value)| block.get(it) == Some(value))
    }
}

impl fmt::Display for BlockText<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        for (index, (state, value)) in self.states.iter().enumerate() {
            write!(f, "{}{state}={value}", if index == 0 { '[' } else { ',' })?;
        }
        f.write_str(if self.states.is_empty() { "" } else { "]" })
    }
}
