//! The numbers that stand for block names inside one world.

use std::collections::BTreeSet;
use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::{Block, BlockId, BlockType, MAX_LEVEL, Orientation, Shape, Transparency};

/// The block that every world has.
pub const AIR_NAME: &str = "air";
/// The longest block name.
pub const MAX_NAME_BYTES: usize = 128;

/// A world's block types by number. It only grows, so a number never changes its meaning.
#[derive(Clone, Debug)]
pub struct BlockTable {
    types: Vec<BlockType>,
    ids: FxHashMap<String, BlockId>,
}

/// Why a type cannot join a table.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    /// The name is empty or too long.
    #[error("{0:?} is no block name: a name is 1 to {MAX_NAME_BYTES} bytes long")]
    BadName(String),
    /// The name is in use.
    #[error("there already is a block type named {0:?}")]
    Duplicate(String),
    /// There are no numbers left.
    #[error("no room for {0:?}: a world has at most {max} block types", max = BlockTable::MAX_TYPES)]
    Full(String),
    /// There are as many colours as can be drawn.
    #[error("no room for more plain colors: a world has at most {max}", max = BlockTable::MAX_COLORS)]
    TooManyColors,
}

impl BlockTable {
    /// The most types in one world, air included.
    pub const MAX_TYPES: usize = 16_384;

    /// The most types that are plain colours, which leaves half of what can be drawn to the game.
    pub const MAX_COLORS: usize = 4096;

    /// A table of air, followed by `types`.
    pub fn new(types: impl IntoIterator<Item = BlockType>) -> Result<Self, TableError> {
        let mut table = Self::default();
        for block_type in types {
            table.add(block_type)?;
        }
        Ok(table)
    }

    /// Gives `block_type` the next number.
    pub fn add(&mut self, block_type: BlockType) -> Result<BlockId, TableError> {
        if block_type.name.is_empty() || block_type.name.len() > MAX_NAME_BYTES {
            return Err(TableError::BadName(block_type.name));
        }
        if self.ids.contains_key(&block_type.name) {
            return Err(TableError::Duplicate(block_type.name));
        }
        if self.types.len() == Self::MAX_TYPES {
            return Err(TableError::Full(block_type.name));
        }
        let id = BlockId(self.types.len() as u16);
        self.ids.insert(block_type.name.clone(), id);
        self.types.push(block_type);
        Ok(id)
    }

    /// The plain colours among `names` that the table lacks, each once.
    pub fn missing_colors(&self, names: &[String]) -> Result<Vec<BlockType>, TableError> {
        let missing: BTreeSet<&String> =
            names.iter().filter(|name| self.id(name).is_none()).collect();
        let missing: Vec<BlockType> =
            missing.into_iter().filter_map(|name| BlockType::of_color(name)).collect();
        let has_room = missing.is_empty() || self.color_count() + missing.len() <= Self::MAX_COLORS;
        if has_room { Ok(missing) } else { Err(TableError::TooManyColors) }
    }

    /// Adds the plain colours among `names` that the table lacks.
    pub fn add_colors(&mut self, names: &[String]) -> Result<(), TableError> {
        self.missing_colors(names)?.into_iter().try_for_each(|color| self.add(color).map(drop))
    }

    /// How many plain colours the table has.
    pub fn color_count(&self) -> usize {
        self.types.iter().filter(|kind| kind.name.starts_with('#')).count()
    }

    /// Every type, in the order of their numbers.
    pub fn types(&self) -> &[BlockType] {
        &self.types
    }

    /// The number of the type called `name`.
    pub fn id(&self, name: &str) -> Option<BlockId> {
        self.ids.get(name).copied()
    }

    /// The number that a saved `name` opens as: its own type's, else that of a type that has it
    /// as an alias.
    pub fn id_of_saved(&self, name: &str) -> Option<BlockId> {
        let has_alias = |kind: &BlockType| kind.aliases.iter().any(|alias| alias == name);
        self.id(name).or_else(|| Some(BlockId(self.types.iter().position(has_alias)? as u16)))
    }

    /// An upright, newly placed block of the type called `name`.
    pub fn block(&self, name: &str) -> Option<Block> {
        Some(self.placed(self.id(name)?, Orientation::UPRIGHT))
    }

    /// A block as it is when newly placed: a fluid is full, and neither it nor air is turned.
    #[inline]
    pub fn placed(&self, id: BlockId, orientation: Orientation) -> Block {
        let level = if self.types[id.index()].is_fluid() { MAX_LEVEL } else { 0 };
        self.normalized(Block::new(id, orientation, level))
    }

    /// `block` without what means nothing for its type. An empty fluid is air.
    #[inline]
    pub fn normalized(&self, block: Block) -> Block {
        match self[block].shape {
            Shape::Empty => Block::AIR,
            Shape::Fluid if block.level() == 0 => Block::AIR,
            Shape::Fluid => Block::new(block.id(), Orientation::UPRIGHT, block.level()),
            _ => block,
        }
    }

    /// `block` as it is when what it is part of has had a `turn`.
    pub fn turned(&self, block: Block, turn: Orientation) -> Block {
        if self[block].is_plain {
            return block;
        }
        self.normalized(Block::new(block.id(), block.orientation().then(turn), block.level()))
    }

    /// Whether a guest with a player's rights may dig a block of this type.
    pub fn is_ordinary(&self, block: Block) -> bool {
        !self[block].indestructible && self[block].spring_of.is_none()
    }

    /// Whether a guest with a player's rights may place `block`. Such a guest cannot choose its
    /// level.
    pub fn is_placeable(&self, block: Block) -> bool {
        self.is_ordinary(block) && block == self.placed(block.id(), block.orientation())
    }

    /// Whether a block that came from outside is one that this table could have made.
    #[inline]
    pub fn is_valid(&self, block: Block) -> bool {
        block.id().index() < self.types.len() && self.normalized(block) == block
    }
}

/// A table of only air.
impl Default for BlockTable {
    fn default() -> Self {
        let air = BlockType {
            shape: Shape::Empty,
            transparency: Transparency::Cutout,
            solid: false,
            ..BlockType::cube(AIR_NAME)
        };
        Self { types: vec![air], ids: [(AIR_NAME.to_owned(), BlockId::AIR)].into_iter().collect() }
    }
}

impl Index<Block> for BlockTable {
    type Output = BlockType;

    #[inline]
    fn index(&self, block: Block) -> &BlockType {
        &self.types[block.id().index()]
    }
}
