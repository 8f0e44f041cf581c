//! What can change of one body of fluid, and the moves that even it out.

use loam_map::{Cell, MAX_LEVEL};

use crate::moves::{Manner, Move};

const LEVELS: i32 = MAX_LEVEL as i32;

/// A cell of a body's surface, or one that it could spread into.
#[derive(Clone, Copy)]
pub struct Spot {
    pub cell: Cell,
    pub amount: u8,
}

#[derive(Default)]
pub struct Surface {
    pub givers: Vec<Spot>,
    pub takers: Vec<Spot>,
    /// The highest spring that it touches.
    pub spring: Option<Cell>,
}

impl Surface {
    pub fn clear(&mut self) {
        self.givers.clear();
        self.takers.clear();
        self.spring = None;
    }

    /// Brings givers down and takers up towards the height at which the two amounts meet.
    pub fn even_out(&self) -> Vec<Move> {
        let supply = |height| self.givers.iter().map(|it| i64::from(it.above(height))).sum::<i64>();
        let demand =
            |height| self.takers.iter().map(|it| i64::from(it.room_below(height))).sum::<i64>();
        let lowest = self.takers.iter().map(Spot::height).min().unwrap_or(i32::MAX - 1);
        let (mut low, mut high) =
            (lowest, self.givers.iter().map(Spot::height).max().unwrap_or(i32::MIN));
        if high <= low + 1 {
            return Vec::new();
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if demand(middle) <= supply(middle) { &mut low } else { &mut high }) = middle;
        }
        // Either all givers reach `high` and some go on to `low`, or it is the other way round.
        let total = demand(low).max(supply(high));
        let gifts = allot(&self.givers, total, |it| [it.above(high), it.above(low)]);
        let mut needs = allot(&self.takers, total, |it| [it.room_below(low), it.room_below(high)]);
        let mut moves = Vec::with_capacity(gifts.len() + needs.len());
        for (from, mut left) in gifts {
            while let Some((to, need)) = needs.last_mut().filter(|_| left > 0) {
                let amount = left.min(*need);
                moves.push(Move { from, to: *to, manner: Manner::Pour(amount) });
                (left, *need) = (left - amount, *need - amount);
                needs.pop_if(|(_, need)| *need == 0);
            }
        }
        moves
    }
}

impl Spot {
    /// Of its surface, in levels.
    fn height(&self) -> i32 {
        self.cell.y * LEVELS + i32::from(self.amount)
    }

    fn above(&self, height: i32) -> u8 {
        (self.height() - height).clamp(0, self.amount.into()) as u8
    }

    fn room_below(&self, height: i32) -> u8 {
        (height - self.height()).clamp(0, (MAX_LEVEL - self.amount).into()) as u8
    }
}

/// Shares `total` out: each spot has the least of its `bounds`, and the first have the most.
fn allot(spots: &[Spot], total: i64, bounds: impl Fn(&Spot) -> [u8; 2]) -> Vec<(Cell, u8)> {
    let mut spare = total - spots.iter().map(|spot| i64::from(bounds(spot)[0])).sum::<i64>();
    let share = |spot: &Spot| {
        let [least, most] = bounds(spot);
        let extra = spare.min((most - least).into());
        spare -= extra;
        Some((spot.cell, least + extra as u8)).filter(|&(_, amount)| amount > 0)
    };
    let mut shares = Vec::with_capacity(spots.len());
    shares.extend(spots.iter().filter_map(share));
    shares
}
