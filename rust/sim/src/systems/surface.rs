//! What can change of one body of fluid, and the moves that even it out.

use loam_map::{Cell, MAX_LEVEL, Sheet};

use crate::job_message::JobMessage;
use crate::moves::{Moves, SheetCells};

const LEVELS: i32 = MAX_LEVEL as i32;
/// A batch rewrites whole planes of a chunk, so fewer moves than this go one by one.
const MIN_TOGETHER: u32 = 4;

/// Cells of one sheet that hold the same amount: part of a body's surface, or of what it could
/// spread into. They are weighed together, so only those that change are ever visited.
#[derive(Clone, Copy)]
pub struct Spots {
    pub corner: Cell,
    pub cells: Sheet,
    count: u32,
    /// The levels that each cell holds, or once [allotted](allot) those that it is to give or get.
    amount: u8,
}

#[derive(Default)]
pub struct Surface {
    pub givers: Vec<Spots>,
    pub takers: Vec<Spots>,
    /// The highest spring that the body touches.
    pub spring: Option<Cell>,
}

impl Surface {
    pub fn clear(&mut self) {
        self.givers.clear();
        self.takers.clear();
        self.spring = None;
    }

    /// Brings givers down and takers up towards the height at which the two amounts meet.
    pub fn even_out(&self) -> Vec<JobMessage> {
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
        let gifts = allot(&self.givers, amount, |it| [it.above(high), it.above(low)]);
        let needs = allot(&self.takers, amount, |it| [it.room_below(low), it.room_below(high)]);
        pair_off(gifts, needs)
    }
}

impl Spots {
    /// The spots for `cells` of the sheet that begins at `corner`, if there are any.
    #[inline]
    pub fn new(corner: Cell, cells: Sheet, amount: u8) -> Option<Self> {
        (!cells.is_empty()).then(|| Self { corner, cells, count: cells.count(), amount })
    }

    /// Adds some of its `cells` to `list` with another `amount`, unless that is nothing.
    #[inline]
    fn add_part(&self, cells: Sheet, amount: u8, list: &mut Vec<Self>) {
        if amount > 0 {
            list.extend(Self::new(self.corner, cells, amount));
        }
    }

    /// The height of the cells' surface, in levels.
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

/// Shares `amount` out: each cell has the least of its `bounds`, and the first have the most, which
/// is at most one more.
fn allot(all: &[Spots], amount: u64, bounds: impl Fn(&Spots) -> [u8; 2]) -> Vec<Spots> {
    let (mut spare, mut shares) = (amount - total(all, |it| bounds(it)[0]), Vec::new());
    for spots in all {
        let [least, most] = bounds(spots);
        let count = spare.min(u64::from(spots.count) * u64::from(most - least));
        spare -= count;
        let first = spots.cells.lowest(count as u32);
        spots.add_part(first, most, &mut shares);
        spots.add_part(spots.cells ^ first, least, &mut shares);
    }
    shares
}

/// Pours `gifts` into `needs`, which come to the same. Both are in the order that the body was found
/// in, so most moves are short.
fn pair_off(mut gifts: Vec<Spots>, mut needs: Vec<Spots>) -> Vec<JobMessage> {
    let mut messages = Vec::new();
    while let Some((gift, need)) = gifts.pop().zip(needs.pop()) {
        let (count, amount) = (gift.count.min(need.count), gift.amount.min(need.amount));
        let [from, to] = [(gift, &mut gifts), (need, &mut needs)].map(|(spots, rest)| {
            let cells = spots.cells.lowest(count);
            spots.add_part(spots.cells ^ cells, spots.amount, rest);
            spots.add_part(cells, spots.amount - amount, rest);
            SheetCells { corner: spots.corner, cells }
        });
        match (Moves { from, to, amount }) {
            few if count < MIN_TOGETHER => messages.extend(few.each().map(JobMessage::BlockMove)),
            many => messages.push(JobMessage::Moves(Box::new(many))),
        }
    }
    messages
}
