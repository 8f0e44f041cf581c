//! What can change of one body of fluid, and the moves that even it out.

use loam_map::{Cell, MAX_LEVEL, Sheet};

use crate::moves::{Manner, Move};

const LEVELS: i32 = MAX_LEVEL as i32;

/// Cells of one sheet that hold the same amount: part of a body's surface, or of what it could
/// spread into. They are weighed together, so only those that change are ever visited.
#[derive(Clone, Copy)]
pub struct Spots {
    pub corner: Cell,
    pub cells: Sheet,
    count: u32,
    amount: u8,
}

#[derive(Default)]
pub struct Surface {
    pub givers: Vec<Spots>,
    pub takers: Vec<Spots>,
    /// The highest spring that it touches.
    pub spring: Option<Cell>,
    /// What each taker is to get. It is kept from body to body for its memory.
    needs: Vec<(Cell, u8)>,
}

impl Surface {
    pub fn clear(&mut self) {
        self.givers.clear();
        self.takers.clear();
        self.spring = None;
    }

    /// Brings givers down and takers up towards the height at which the two amounts meet.
    pub fn even_out(&mut self) -> Vec<Move> {
        let supply = |height| total(&self.givers, |it| it.above(height));
        let demand = |height| total(&self.takers, |it| it.room_below(height));
        let lowest = self.takers.iter().map(Spots::height).min().unwrap_or(i32::MAX - 1);
        let (mut low, mut high) =
            (lowest, self.givers.iter().map(Spots::height).max().unwrap_or(i32::MIN));
        if high <= low + 1 {
            return Vec::new();
        }
        while high - low > 1 {
            let middle = low.midpoint(high);
            *(if demand(middle) <= supply(middle) { &mut low } else { &mut high }) = middle;
        }
        // Either all givers reach `high` and some go on to `low`, or it is the other way round.
        let amount = demand(low).max(supply(high));
        self.needs.clear();
        let room = |it: &Spots| [it.room_below(low), it.room_below(high)];
        allot(&self.takers, amount, room, |to, need| self.needs.push((to, need)));

        // Both are in the order that the body was found in, so most moves are short.
        let (mut moves, mut next) = (Vec::with_capacity(self.needs.len()), 0);
        let surplus = |it: &Spots| [it.above(high), it.above(low)];
        allot(&self.givers, amount, surplus, |from, mut left| {
            while let Some((to, need)) = self.needs.get_mut(next).filter(|_| left > 0) {
                let poured = left.min(*need);
                moves.push(Move { from, to: *to, manner: Manner::Pour(poured) });
                (left, *need) = (left - poured, *need - poured);
                next += usize::from(*need == 0);
            }
        });
        moves
    }
}

impl Spots {
    /// `cells`, of the sheet that begins at `corner`, if there are any.
    #[inline]
    pub fn new(corner: Cell, cells: Sheet, amount: u8) -> Option<Self> {
        (!cells.is_empty()).then(|| Self { corner, cells, count: cells.count(), amount })
    }

    /// Of their surface, in levels.
    fn height(&self) -> i32 {
        self.corner.y * LEVELS + i32::from(self.amount)
    }

    fn above(&self, height: i32) -> u8 {
        (self.height() - height).clamp(0, self.amount.into()) as u8
    }

    fn room_below(&self, height: i32) -> u8 {
        (height - self.height()).clamp(0, (MAX_LEVEL - self.amount).into()) as u8
    }
}

fn total(spots: &[Spots], each: impl Fn(&Spots) -> u8) -> u64 {
    spots.iter().map(|it| u64::from(it.count) * u64::from(each(it))).sum()
}

/// Shares `amount` out: each cell has the least of its `bounds`, and the first have the most.
fn allot(
    all: &[Spots],
    amount: u64,
    bounds: impl Fn(&Spots) -> [u8; 2],
    mut give: impl FnMut(Cell, u8),
) {
    let mut spare = amount - total(all, |it| bounds(it)[0]);
    for spots in all {
        let [least, most] = bounds(spots);
        if least == 0 && (most == 0 || spare == 0) {
            continue;
        }
        spots.cells.for_each(|bit| {
            let extra = spare.min((most - least).into());
            spare -= extra;
            if least + extra as u8 > 0 {
                give(spots.corner + Sheet::offset(bit), least + extra as u8);
            }
        });
    }
}
