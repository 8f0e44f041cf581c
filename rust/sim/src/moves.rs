//! Matter going from one cell to another. Both ends change together or not at all.

use loam_map::{Block, Cell, MAX_LEVEL};

use crate::nature::Nature;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Move {
    pub from: Cell,
    pub to: Cell,
    pub manner: Manner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Manner {
    /// Up to this much of a fluid.
    Pour(u8),
    /// One of this many shares of what a fluid has more than its neighbour.
    Share(u8),
    /// A block that falls, changing places with what it falls through.
    Fall,
}

impl Manner {
    /// What the two ends come to hold, if the move can be made while they hold `from` and `to`.
    #[inline]
    pub fn outcome(self, from: Block, to: Block, nature: &Nature) -> Option<[Block; 2]> {
        let limit = match self {
            Self::Fall => {
                return (nature[from].falls && nature.yields(to))
                    .then(|| [displaced(to, nature), from]);
            }
            Self::Pour(limit) | Self::Share(limit) => limit,
        };
        let fluid = nature[from].fluid?;
        if nature.is_spring_of(to, fluid) {
            return (!fluid.is_spring).then_some([Block::AIR, to]);
        }
        let (has, holds) = (from.level(), nature.amount_in(to, fluid)?);
        let amount = match self {
            Self::Share(parts) if !fluid.is_spring => {
                (has >= holds + 2).then(|| ((has - holds) / parts).max(1))?
            }
            Self::Share(_) => MAX_LEVEL - holds,
            _ if fluid.is_spring => limit.min(MAX_LEVEL - holds),
            _ => limit.min(MAX_LEVEL - holds).min(has),
        };
        let left = match fluid.is_spring {
            true => from,
            false if amount == has => Block::AIR,
            false => from.with_level(has - amount),
        };
        (amount > 0).then(|| [left, fluid.full.with_level(holds + amount)])
    }
}

/// What `block` leaves above something that has fallen into it. A spring does not rise.
pub(crate) fn displaced(block: Block, nature: &Nature) -> Block {
    if nature[block].fluid.is_some_and(|fluid| !fluid.is_spring) { block } else { Block::AIR }
}

/// Whether `block` is one that is dropped when its cell is taken.
pub(crate) fn is_swept(block: Block, nature: &Nature) -> bool {
    block != Block::AIR && nature[block].is_open
}
