//! A body of fluid finding its level: the highest of its surface goes to the lowest.
//!
//! Each move lowers some fluid, so a body always comes to rest, flat to within one level. That
//! holds however it is shaped, which is how it rises through connected vessels.

use loam_map::{Block, Cell, ChunkPos, LocalCell, MAX_LEVEL, Mask, ones};
use rustc_hash::FxHashMap;

use super::fluids::rests;
use crate::moves::{Manner, Move};
use crate::nature::Fluid;
use crate::scene::{Reader, Scene};

/// A body is followed for this many rows of up to 16 cells. A larger one is levelled in parts.
const MAX_ROWS: usize = 1 << 19;
const LEVELS: i32 = MAX_LEVEL as i32;

/// A cell of a body's surface, or one that it could spread into.
#[derive(Clone, Copy)]
struct Spot {
    cell: Cell,
    amount: u8,
}

/// What can change of one body.
#[derive(Default)]
struct Surface {
    givers: Vec<Spot>,
    takers: Vec<Spot>,
    /// The springs that it touches.
    springs: Vec<Cell>,
}

/// One chunk, as one fluid sees it.
struct Masks {
    any: Mask,
    full: Mask,
    springs: Mask,
    /// These two lose the cells that a body has claimed.
    unvisited: Mask,
    open: Mask,
}

/// Finds the bodies of one fluid, a row of cells at a time. A row goes by its cell of the lowest X.
struct Survey<'a> {
    scene: &'a Scene,
    reader: Reader<'a>,
    fluid: Fluid,
    chunks: Vec<Masks>,
    numbers: FxHashMap<ChunkPos, usize>,
    /// Most rows are in the same chunk as the last.
    last: (ChunkPos, usize),
}

/// For each body in `chunks` whose turn it is: its lowest cell, and its moves.
pub fn level(chunks: &[ChunkPos], scene: &Scene) -> Vec<(Cell, Vec<Move>)> {
    let (mut surveys, mut bodies) = (Vec::<Survey>::new(), Vec::new());
    for (position, chunk) in chunks.iter().filter_map(|&at| Some((at, scene.chunk(at)?))) {
        let fluids = chunk.palette().iter().filter_map(|&block| scene.stage.nature[block].fluid);
        let mut fluids: Vec<Fluid> =
            fluids.filter(|it| !it.is_spring && it.levels_at(scene.stage.tick)).collect();
        fluids.sort_unstable_by_key(|fluid| fluid.full.id().0);
        fluids.dedup_by_key(|fluid| fluid.full);
        for fluid in fluids {
            let index =
                surveys.iter().position(|it| it.fluid.full == fluid.full).unwrap_or_else(|| {
                    surveys.push(Survey {
                        scene,
                        reader: scene.reader(),
                        fluid,
                        chunks: Vec::new(),
                        numbers: FxHashMap::default(),
                        last: (ChunkPos(Cell::MAX), 0),
                    });
                    surveys.len() - 1
                });
            surveys[index].level_bodies_in(position, &mut bodies);
        }
    }
    bodies
}

impl Survey<'_> {
    fn level_bodies_in(&mut self, position: ChunkPos, bodies: &mut Vec<(Cell, Vec<Move>)>) {
        while let Some(first) = self.first_unvisited(position) {
            let rows = self.follow(position.origin() + first.offset());
            let cells =
                rows.iter().map(|&(row, bits)| row + Cell::X * bits.trailing_zeros() as i32);
            let lowest = cells.min_by_key(|cell| (cell.y, cell.z, cell.x)).unwrap_or_default();
            let surface = self.surface_of(&rows);
            let moves = self.fill_from_springs(&surface).unwrap_or_else(|| surface.even_out());
            bodies.extend((!moves.is_empty()).then_some((lowest, moves)));
        }
    }

    fn first_unvisited(&mut self, position: ChunkPos) -> Option<LocalCell> {
        self.masks(position.origin()).0.unvisited.cells().next()
    }

    /// The rows of the body that `start` is in. Fluid joins what is above it only if it is full.
    fn follow(&mut self, start: Cell) -> Vec<(Cell, u16)> {
        let (mut rows, mut open) =
            (Vec::new(), vec![(start.with_x(start.x & !15), 1u16 << (start.x & 15))]);
        while let Some((row, seeds)) = open.pop().filter(|_| rows.len() < MAX_ROWS) {
            let (masks, index) = self.masks(row);
            let (free, full) = (masks.unvisited.0[index], masks.full.0[index]);
            let mut bits = seeds & free;
            if bits == 0 {
                continue;
            }
            while let wider = (bits | bits << 1 | bits >> 1) & free
                && wider != bits
            {
                bits = wider;
            }
            masks.unvisited.0[index] &= !bits;
            rows.push((row, bits));
            let (below, index) = self.masks(row - Cell::Y);
            let next = [
                (Cell::Y, bits & full),
                (Cell::NEG_Y, bits & below.full.0[index]),
                (Cell::Z, bits),
                (Cell::NEG_Z, bits),
                (Cell::X * 16, bits >> 15),
                (Cell::X * -16, bits << 15),
            ];
            open.extend(
                next.into_iter()
                    .filter(|&(_, bits)| bits != 0)
                    .map(|(way, bits)| (row + way, bits)),
            );
        }
        rows
    }

    fn surface_of(&mut self, rows: &[(Cell, u16)]) -> Surface {
        let mut surface = Surface::default();
        for &(row, bits) in rows {
            let (own, index) = self.masks(row);
            let full = bits & own.full.0[index];
            let (above, index) = self.masks(row + Cell::Y);
            let (covered, rising) = (full & above.any.0[index], full & above.open.0[index]);
            surface.springs.extend(cells_of(row + Cell::Y, bits & above.springs.0[index]).take(1));
            above.open.0[index] &= !rising;
            surface
                .takers
                .extend(cells_of(row + Cell::Y, rising).map(|cell| Spot { cell, amount: 0 }));
            for cell in cells_of(row, bits & !covered) {
                let spot = Spot { cell, amount: self.reader.get(cell).map_or(0, Block::level) };
                surface.givers.push(spot);
                surface.takers.extend((spot.amount < MAX_LEVEL).then_some(spot));
            }
            for (step, way, beside) in [
                (Cell::Z, Cell::Z, bits),
                (Cell::NEG_Z, Cell::NEG_Z, bits),
                (Cell::X, Cell::ZERO, bits << 1),
                (Cell::NEG_X, Cell::ZERO, bits >> 1),
                (Cell::X, Cell::X * 16, bits >> 15),
                (Cell::NEG_X, Cell::X * -16, bits << 15),
            ] {
                self.look_beside(row + way, beside, step, &mut surface);
            }
        }
        surface
    }

    /// `bits` of `row` are each a `step` from a cell of the body.
    fn look_beside(&mut self, row: Cell, bits: u16, step: Cell, surface: &mut Surface) {
        if bits == 0 {
            return;
        }
        let (masks, index) = self.masks(row);
        surface.springs.extend(cells_of(row, bits & masks.springs.0[index]).take(1));
        let (open, floor) = (bits & masks.open.0[index], self.scene.map.bounds().cells().min().y);
        for cell in cells_of(row, open) {
            if rests(cell - step, self.fluid, floor, &self.scene.stage.nature, |it| {
                self.reader.get(it)
            }) {
                self.masks(row).0.open.set(LocalCell::of(cell), false);
                surface.takers.push(Spot { cell, amount: 0 });
            }
        }
    }

    /// Raises all that is below the surface of a spring that it touches, if anything is.
    fn fill_from_springs(&mut self, surface: &Surface) -> Option<Vec<Move>> {
        let mut from = *surface.springs.iter().max_by_key(|cell| cell.y)?;
        while self
            .reader
            .get(from + Cell::Y)
            .is_some_and(|it| self.scene.stage.nature.is_spring_of(it, self.fluid))
        {
            from.y += 1;
        }
        let lower = surface.takers.iter().filter(|taker| taker.cell.y <= from.y);
        let moves: Vec<Move> =
            lower.map(|it| Move { from, to: it.cell, manner: Manner::Pour(MAX_LEVEL) }).collect();
        (!moves.is_empty()).then_some(moves)
    }

    /// Those of the chunk of `row`, and the row's index in them.
    #[inline(always)]
    fn masks(&mut self, row: Cell) -> (&mut Masks, usize) {
        if ChunkPos::of(row) != self.last.0 {
            self.turn_to(ChunkPos::of(row));
        }
        (&mut self.chunks[self.last.1], LocalCell::of(row).row())
    }

    fn turn_to(&mut self, position: ChunkPos) {
        self.last = (position, *self.numbers.entry(position).or_insert(self.chunks.len()));
        if self.last.1 == self.chunks.len() {
            self.chunks.push(Masks::of(position, self.fluid, self.scene));
        }
    }
}

impl Masks {
    fn of(position: ChunkPos, fluid: Fluid, scene: &Scene) -> Self {
        let (chunk, nature) = (scene.chunk(position), &scene.stage.nature);
        let mask =
            |test: &dyn Fn(Block) -> bool| chunk.map_or(Mask::EMPTY, |it| it.mask_where(test));
        let (any, mut open) =
            (mask(&|it| it.id() == fluid.full.id()), mask(&|it| nature[it].is_open));
        open &= &Mask::of_box(position, scene.map.bounds().cells());
        let (full, springs) =
            (mask(&|it| it == fluid.full), mask(&|it| nature.is_spring_of(it, fluid)));
        Self { unvisited: any.clone(), any, full, springs, open }
    }
}

impl Surface {
    /// Brings givers down and takers up towards the height at which the two amounts meet.
    fn even_out(&self) -> Vec<Move> {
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
        let mut moves = Vec::new();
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
    spots.iter().filter_map(share).collect()
}

fn cells_of(row: Cell, bits: u16) -> impl Iterator<Item = Cell> {
    ones(bits).map(move |x| row + Cell::X * x as i32)
}
