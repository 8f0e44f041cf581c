//! Sets of the cells at one height of a chunk.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use crate::{Block, Cell, CellBox, Chunk, Face, Mask, ones};

/// A set of the cells at one height of a chunk. Cell (x, z) is bit `z * 16 + x`. Fluids and the
/// ground lie flat, so work on them can pass over most of a chunk's sheets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sheet([u64; 4]);

/// The cells of a word with the lowest X, and those with the highest.
const LEFT: u64 = 0x0001_0001_0001_0001;
const RIGHT: u64 = LEFT << 15;

impl Sheet {
    /// No cell.
    pub const EMPTY: Self = Self([0; 4]);
    /// Every cell.
    pub const FULL: Self = Self([u64::MAX; 4]);

    /// The cells of `mask` at height `y`, of which only the low four bits count.
    #[inline]
    pub fn of(mask: &Mask, y: i32) -> Self {
        Self([0, 1, 2, 3].map(|word| mask.word((y & 15) as usize * 4 + word)))
    }

    /// The cells above or below `cells`, which are within one column.
    #[inline]
    pub fn under(cells: CellBox) -> Self {
        let (min, max) = (cells.min() & 15, cells.max() & 15);
        let rows = u64::from(Mask::span(min.x, max.x)) * LEFT;
        let rows_before = |z: i32| u64::MAX.unbounded_shr(64 - 16 * z.clamp(0, 4) as u32);
        Self([0, 4, 8, 12].map(|z| rows & rows_before(max.z + 1 - z) & !rows_before(min.z - z)))
    }

    /// The cells of `chunk` at height `y` whose block passes `test`.
    #[inline]
    pub fn matching(chunk: &Chunk, y: i32, test: impl Fn(Block) -> bool) -> Self {
        let palette = chunk.palette();
        // Gathering whichever side is shorter makes "all but air" as cheap as "air".
        let gather_passing = palette.iter().filter(|&&it| test(it)).count() * 2 <= palette.len();
        let indices = (0..palette.len()).filter(|&index| test(palette[index]) == gather_passing);
        let gathered =
            indices.fold(Self::EMPTY, |all, index| all | Self::of_entry(chunk, y, index));
        if gather_passing { gathered } else { !gathered }
    }

    /// The cells of `chunk` at height `y` that hold its palette's entry `index`.
    #[inline]
    fn of_entry(chunk: &Chunk, y: i32, index: usize) -> Self {
        chunk.planes().iter().enumerate().fold(Self::FULL, |cells, (bit, plane)| {
            cells & (Self::of(plane, y) ^ Self([(index as u64 >> bit & 1).wrapping_sub(1); 4]))
        })
    }

    /// The sheet's cells whose bit passes `test`. `test` is asked about other bits too, so that it
    /// can become vector instructions.
    #[inline(always)]
    pub fn filtered(mut self, test: impl Fn(usize) -> bool) -> Self {
        // Moves the lowest bit of each byte into the highest byte.
        const GATHER: u64 = 0x0102_0408_1020_4080;
        for (start, word) in (0..256).step_by(64).zip(&mut self.0).filter(|(_, word)| **word != 0) {
            let passes: [u8; 64] = std::array::from_fn(|bit| test(start + bit).into());
            let eight = |&bytes| u64::from_le_bytes(bytes).wrapping_mul(GATHER) >> 56;
            *word &= passes.as_chunks().0.iter().rfold(0, |all, bytes| all << 8 | eight(bytes));
        }
        self
    }

    /// Gives `visit` each block that `chunk` has in the sheet's cells at height `y`, with its cells.
    #[inline]
    pub fn split(self, chunk: &Chunk, y: i32, mut visit: impl FnMut(Block, Self)) {
        let mut rest = self;
        while let Some(first) = rest.first() {
            let (mut cells, mut index) = (rest, 0);
            for (bit, plane) in chunk.planes().iter().enumerate() {
                let plane = Self::of(plane, y);
                let is_set = plane.has(first);
                cells = cells & (plane ^ Self([u64::from(is_set).wrapping_sub(1); 4]));
                index |= usize::from(is_set) << bit;
            }
            visit(chunk.palette()[index], cells);
            rest = rest ^ cells;
        }
    }

    /// Just the cell with this `bit`.
    #[inline]
    pub fn single(bit: usize) -> Self {
        Self(std::array::from_fn(|word| u64::from(word == bit / 64) << (bit % 64)))
    }

    /// How many cells the sheet has.
    #[inline]
    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// Whether the sheet has no cell.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    /// Whether the sheet has the cell with this `bit`.
    #[inline]
    pub fn has(&self, bit: usize) -> bool {
        self.0[bit / 64 % 4] >> (bit % 64) & 1 != 0
    }

    /// Adds or removes the cell with this `bit`.
    #[inline]
    pub fn set(&mut self, bit: usize, is_in: bool) {
        let word = &mut self.0[bit / 64 % 4];
        *word = *word & !(1 << (bit % 64)) | u64::from(is_in) << (bit % 64);
    }

    /// The sheet's cells at height `y` of a chunk, of which only the low four bits count.
    pub fn at_height(self, y: i32) -> Mask {
        let mut mask = Mask::EMPTY;
        self.write(&mut mask, y);
        mask
    }

    /// Makes the sheet the cells of `mask` at height `y`.
    #[inline]
    pub(crate) fn write(self, mask: &mut Mask, y: i32) {
        mask.0.as_chunks_mut::<16>().0[(y & 15) as usize] =
            std::array::from_fn(|z| (self.0[z / 4] >> (z % 4 * 16)) as u16);
    }

    /// The sheet's cells along one of [`Face::SIDES`], as the row `y` of a sheet that stands on that side. The
    /// chunks on both sides of it give the same bits for cells that touch.
    #[inline]
    pub fn upright(self, side: Face, y: i32) -> Self {
        let y = (y & 15) as usize;
        let as_row =
            |row: u64| std::array::from_fn(|word| u64::from(word == y / 4) * (row << (y % 4 * 16)));
        Self(match side {
            Face::Left => self.0.map(|it| (it & LEFT) << y),
            Face::Right => self.0.map(|it| (it & RIGHT) >> (15 - y)),
            Face::Front => as_row(self.0[0] & 0xffff),
            Face::Back => as_row(self.0[3] >> 48),
            Face::Bottom | Face::Top => self.0,
        })
    }

    /// The lowest of the sheet's bits.
    #[inline]
    pub fn first(self) -> Option<usize> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word * 64 + self.0[word].trailing_zeros() as usize)
    }

    /// The sheet's `count` lowest bits, or all that it has.
    #[inline]
    pub fn lowest(self, mut count: u32) -> Self {
        Self(self.0.map(|word| {
            let rest = match count < word.count_ones() {
                true => (0..count).fold(word, |rest, _| rest & (rest - 1)),
                false => 0,
            };
            count = count.saturating_sub(word.count_ones());
            word ^ rest
        }))
    }

    /// Gives `visit` the sheet's bits, the lowest first.
    #[inline]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (start, word) in [0, 64, 128, 192].into_iter().zip(self.0) {
            ones(word).for_each(|bit| visit(start + bit));
        }
    }

    /// From the sheet's lowest corner to the cell with this `bit`.
    #[inline]
    pub fn offset(bit: usize) -> Cell {
        Cell::new((bit % 16) as i32, 0, (bit / 16) as i32)
    }

    /// The bit next to this one towards one of [`Face::SIDES`], if that is in the sheet.
    #[inline]
    pub fn bit_beside(bit: usize, side: Face) -> Option<usize> {
        let Cell { x, z, .. } = Self::offset(bit) + side.normal();
        ((x | z) & !15 == 0).then_some((z * 16 + x) as usize % 256)
    }

    /// For each bit, the number whose binary digits are in `planes`, the lowest first.
    pub fn numbers<const N: usize>(planes: [Self; N]) -> [u8; 256] {
        // Moves each bit of a byte into the lowest bit of a byte of its own.
        let scatter = |bits: u8| {
            (u64::from(bits).wrapping_mul(0x8040_2010_0804_0201) >> 7 & 0x0101_0101_0101_0101)
                .swap_bytes()
        };
        let mut numbers = [0; 256];
        for (index, eight) in numbers.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            let digits = |plane: &Self| scatter(plane.0[index / 8].to_le_bytes()[index % 8]);
            *eight = planes.iter().rfold(0, |all, plane| all << 1 | digits(plane)).to_le_bytes();
        }
        numbers
    }

    /// The sheet's cells one step towards `side`: those that stay in this sheet, and those in the
    /// next.
    #[inline(always)]
    pub fn moved(self, side: Face) -> [Self; 2] {
        let [a, b, c, d] = self.0;
        match side {
            Face::Left => [self.0.map(|it| (it & !LEFT) >> 1), self.0.map(|it| (it & LEFT) << 15)],
            Face::Right => {
                [self.0.map(|it| (it & !RIGHT) << 1), self.0.map(|it| (it & RIGHT) >> 15)]
            }
            Face::Front => [
                [a >> 16 | b << 48, b >> 16 | c << 48, c >> 16 | d << 48, d >> 16],
                [0, 0, 0, a << 48],
            ],
            Face::Back => [
                [a << 16, b << 16 | a >> 48, c << 16 | b >> 48, d << 16 | c >> 48],
                [d >> 48, 0, 0, 0],
            ],
            Face::Bottom | Face::Top => [[0; 4], self.0],
        }
        .map(Self)
    }

    /// The cells whose neighbour towards `side` is in this sheet, or in `beyond`, the next sheet
    /// that way.
    #[inline(always)]
    pub fn beside(self, side: Face, beyond: Self) -> Self {
        self.moved(side.opposite())[0] | beyond.moved(side.opposite())[1]
    }

    /// The cells of `room` that can be reached from the sheet's own without leaving `room`.
    #[inline]
    pub fn flooded(self, room: Self) -> Self {
        let mut cells = self & room;
        if room == Self::FULL && !cells.is_empty() {
            return room;
        }
        loop {
            let wider = Face::SIDES.iter().fold(cells, |all, &it| all | cells.moved(it)[0]) & room;
            if wider == cells {
                return cells;
            }
            cells = wider;
        }
    }
}

macro_rules! word_by_word {
    ($($name:ident::$method:ident),*) => {$(
        impl $name for Sheet {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|word| self.0[word].$method(other.0[word])))
            }
        }
    )*};
}

word_by_word!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

impl Not for Sheet {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::FULL
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BlockId, LocalCell, Orientation};

    #[test]
    fn each_cell_moves_to_its_neighbour() {
        for (bit, side) in (0..256).flat_map(|bit| Face::ALL.map(|side| (bit, side))) {
            let to = Sheet::offset(bit) + side.normal();
            let mut expected = [Sheet::EMPTY; 2];
            let has_left = to.y != 0 || to >> 4 != Cell::ZERO;
            expected[usize::from(has_left)] =
                Sheet::single(((to.z & 15) * 16 + (to.x & 15)) as usize);
            assert_eq!(Sheet::single(bit).moved(side), expected, "{bit} {side:?}");
            if to.y == 0 {
                assert_eq!(Sheet::bit_beside(bit, side), expected[0].first(), "{bit} {side:?}");
            }
        }
    }

    #[test]
    fn each_cell_of_a_side_has_a_bit_of_its_own_and_shares_it_with_its_neighbour() {
        for side in Face::SIDES {
            let mut all = Sheet::EMPTY;
            for (bit, y) in (0..256).flat_map(|bit| (0..16).map(move |y| (bit, y))) {
                let (own, beyond) = (Sheet::single(bit), Sheet::single(bit).moved(side)[1]);
                assert_eq!(own.upright(side, y), beyond.upright(side.opposite(), y));
                all = all ^ own.upright(side, y);
            }
            assert_eq!(all, Sheet::FULL);
        }
    }

    #[test]
    fn what_is_under_a_box_is_its_footprint() {
        for (from, to) in (0..256).flat_map(|from| (0..256).map(move |to| (from, to))) {
            let cells = CellBox::new(Sheet::offset(from), Sheet::offset(to));
            let is_under = |bit| cells.contains(Sheet::offset(bit));
            let expected = Sheet::FULL.filtered(is_under);
            assert!((0..256).all(|bit| expected.has(bit) == is_under(bit)));
            assert_eq!(Sheet::under(cells.shifted(Cell::new(-32, 5, 48))), expected, "{cells}");
        }
    }

    #[test]
    fn planes_read_back_as_the_numbers_they_were_made_of() {
        let numbers: [u8; 256] = std::array::from_fn(|bit| (bit * bit / 7 % 16) as u8);
        let plane = |digit: u8| Sheet::FULL.filtered(|bit| numbers[bit] >> digit & 1 != 0);
        assert_eq!(Sheet::numbers([0, 1, 2, 3].map(plane)), numbers);
    }

    #[test]
    fn the_lowest_bits_are_taken_across_words() {
        let thirds = Sheet::FULL.filtered(|bit| bit % 3 == 0);
        for count in 0..100 {
            assert_eq!(thirds.lowest(count), thirds.filtered(|bit| bit < 3 * count as usize));
        }
    }

    #[test]
    fn splitting_gives_each_cell_once_with_its_block() {
        let mut chunk = Chunk::AIR;
        for at in 0..4096 {
            let block = Block::new(BlockId(at * 7 % 11), Orientation::UPRIGHT, 0);
            let at = usize::from(at);
            chunk.set(LocalCell::new(at, at >> 8, at >> 4), block);
        }
        let mut count = 0;
        Sheet::FULL.split(&chunk, 21, |block, cells| {
            cells.for_each(|bit| {
                assert_eq!(chunk.get(LocalCell::of(Sheet::offset(bit).with_y(5))), block);
                count += 1;
            });
        });
        assert_eq!(count, 256);
    }
}
