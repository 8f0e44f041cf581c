//! A tile as bytes, ready to be compressed. Like numbers stand together, which compresses best:
//!
//! | Part | Form |
//! |---|---|
//! | Counts | For each pillar a byte: how many runs it has, or 255 if it is left out |
//! | Blocks | Each run's type as a u16: all the low bytes, and then all the high ones |
//! | Tops | The same way, how far each run's top is below the one before. A pillar's first goes by the last pillar's first |

use super::{Pillar, PillarSet, Run, Tile};
use crate::{BlockId, WorldBounds};

const LEFT_OUT: u8 = u8::MAX;
const PILLARS: usize = Tile::SIDE * Tile::SIDE;

impl Tile {
    /// The most bytes that a tile comes to.
    pub const MAX_BYTES: usize = PILLARS * (1 + 4 * Pillar::MAX_RUNS);

    /// The tile's chosen `pillars` as bytes, with each type as `translate` gives it.
    pub fn to_bytes(&self, pillars: &PillarSet, translate: impl Fn(BlockId) -> BlockId) -> Vec<u8> {
        let (mut bytes, mut blocks, mut drops) = (Vec::new(), Vec::new(), Vec::new());
        let mut last_first = 0i16;
        for (x, z) in Self::places() {
            let runs = pillars.has(x, z).then(|| self.pillar(x, z));
            bytes.push(runs.map_or(LEFT_OUT, |runs| runs.len() as u8));
            let mut above = last_first;
            for run in runs.unwrap_or_default() {
                blocks.push(translate(run.block).0);
                drops.push(zigzag(std::mem::replace(&mut above, run.top).wrapping_sub(run.top)));
            }
            last_first = runs.and_then(<[Run]>::first).map_or(last_first, |run| run.top);
        }
        for (numbers, byte) in [(&blocks, 0), (&blocks, 1), (&drops, 0), (&drops, 1)] {
            bytes.extend(numbers.iter().map(|number| number.to_le_bytes()[byte]));
        }
        bytes
    }

    /// Reads what [`Self::to_bytes`] wrote, from anyone. Pillars that were left out are those of
    /// `base`.
    pub fn from_bytes(
        bytes: &[u8],
        base: Option<&Self>,
        bounds: WorldBounds,
        translate: impl Fn(BlockId) -> Option<BlockId>,
    ) -> Option<Self> {
        let (counts, planes) = bytes.split_at_checked(PILLARS)?;
        let given = || counts.iter().filter(|&&count| count != LEFT_OUT).map(|&it| usize::from(it));
        let total: usize = given().sum();
        if planes.len() != 4 * total
            || given().any(|count| count > Pillar::MAX_RUNS)
            || (base.is_none() && counts.contains(&LEFT_OUT))
        {
            return None;
        }
        let number = |at: usize| u16::from_le_bytes([planes[at], planes[at + total]]);
        let (mut runs, mut last_first) = (Vec::with_capacity(total), 0i16);
        for count in given() {
            let (mut top, mut ceiling) = (last_first, bounds.cells().max().y + 1);
            for index in 0..count {
                top = top.wrapping_sub(unzigzag(number(2 * total + runs.len())));
                if !(bounds.cells().min().y + 1..=ceiling).contains(&top.into()) {
                    return None;
                }
                runs.push(Run { top, block: translate(BlockId(number(runs.len())))? });
                ceiling = i32::from(top) - 1;
                last_first = if index == 0 { top } else { last_first };
            }
        }
        let mut runs = runs.into_iter();
        Some(Self::from_fn(|x, z, tile| match (counts[z * Self::SIDE + x], base) {
            (LEFT_OUT, Some(base)) => tile.extend(base.pillar(x, z)),
            (count, _) => tile.extend(runs.by_ref().take(count.into())),
        }))
    }
}

/// Maps small numbers of either sign to numbers with a high byte of 0.
fn zigzag(number: i16) -> u16 {
    (number << 1 ^ number >> 15) as u16
}

fn unzigzag(number: u16) -> i16 {
    (number >> 1) as i16 ^ -((number & 1) as i16)
}
