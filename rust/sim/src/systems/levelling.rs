//! A body of fluid finding its level: the highest of its surface goes to the lowest.
//!
//! Each move lowers some fluid, so a body always comes to rest, flat to within one level. That
//! holds however it is shaped, which is how it rises through connected vessels.

use std::num::NonZeroU32;

use loam_map::{Cell, ChunkPos, Face, MAX_LEVEL, Sheet};
use rustc_hash::FxHashMap;

use super::gauge::{Gauge, MAX_DEPTH};
use super::surface::{Spots, Surface};
use crate::block_traits::Fluid;
use crate::job_message::JobMessage;
use crate::moves::{BlockMove, MoveKind};
use crate::snapshot::Snapshot;

/// A body is followed for this many sheets of up to 256 cells. A larger one is levelled in parts.
const MAX_SHEETS: usize = 1 << 16;

/// One height of a chunk.
struct Floor {
    corner: Cell,
    /// The floor as the fluid sees it. `open` loses the cells that a body has claimed.
    gauge: Gauge,
    unvisited: Sheet,
    /// For each face, one more than the number of the floor that way, once it is known.
    neighbors: [Option<NonZeroU32>; 6],
}

/// Finds the bodies of one fluid, a sheet of cells at a time.
struct Survey<'a> {
    snapshot: &'a Snapshot,
    fluid: Fluid,
    floors: Vec<Floor>,
    numbers: FxHashMap<Cell, usize>,
    /// The present body's cells, by the numbers of their floors.
    body: Vec<(usize, Sheet)>,
    surface: Surface,
}

/// For each body in `chunks` whose turn it is: its lowest cell, and its moves.
pub fn level(chunks: &[ChunkPos], snapshot: &Snapshot) -> Vec<(Cell, Vec<JobMessage>)> {
    let (mut surveys, mut bodies) = (Vec::<Survey>::new(), Vec::new());
    for (position, chunk) in chunks.iter().filter_map(|&at| Some((at, snapshot.chunk(at)?))) {
        let fluids =
            chunk.palette().iter().filter_map(|&block| snapshot.inputs.traits[block].fluid);
        let mut fluids: Vec<Fluid> =
            fluids.filter(|it| !it.is_spring && it.levels_at(snapshot.inputs.tick)).collect();
        fluids.sort_unstable_by_key(|fluid| fluid.full.id().0);
        fluids.dedup_by_key(|fluid| fluid.full);
        for fluid in fluids {
            let known = surveys.iter().position(|it| it.fluid.full == fluid.full);
            let index = known.unwrap_or(surveys.len());
            surveys.extend(known.is_none().then(|| Survey::new(fluid, snapshot)));
            let wet = chunk.mask_where(|block| snapshot.inputs.traits.is_wet(block, fluid));
            for y in (0..16).filter(|&y| !Sheet::of(&wet, y).is_empty()) {
                surveys[index].level_bodies_in(position.origin() + Cell::Y * y, &mut bodies);
            }
        }
    }
    bodies
}

impl<'a> Survey<'a> {
    fn new(fluid: Fluid, snapshot: &'a Snapshot) -> Self {
        let (floors, numbers, body, surface) = Default::default();
        Self { snapshot, fluid, floors, numbers, body, surface }
    }

    fn level_bodies_in(&mut self, corner: Cell, bodies: &mut Vec<(Cell, Vec<JobMessage>)>) {
        let floor = self.floor_at(corner);
        while let Some(first) = self.floors[floor].unvisited.first() {
            self.follow(floor, Sheet::single(first));
            self.surface.clear();
            for index in 0..self.body.len() {
                let (floor, cells) = self.body[index];
                self.look_above(floor, cells);
                self.look_beside(floor, cells);
            }
            let moves = self.fill_from_spring().unwrap_or_else(|| self.surface.even_out());
            let firsts = self.body.iter().filter_map(|&(at, cells)| self.floors[at].first(cells));
            let lowest = firsts.min_by_key(|cell| (cell.y, cell.z, cell.x));
            bodies.extend(lowest.filter(|_| !moves.is_empty()).zip(Some(moves)));
        }
    }

    /// Finds the body that `start` is in. Fluid joins what is above it only if it is full.
    fn follow(&mut self, floor: usize, start: Sheet) {
        self.body.clear();
        self.visit(floor, start);
        let mut next = 0;
        while let Some(&(floor, cells)) = self.body.get(next).filter(|_| next < MAX_SHEETS) {
            next += 1;
            for face in Face::ALL {
                let mut seeds = cells.moved(face)[1];
                if face == Face::Top {
                    seeds = seeds & self.floors[floor].gauge.full();
                }
                if !seeds.is_empty() {
                    let beyond = self.neighbor(floor, face);
                    if face == Face::Bottom {
                        seeds = seeds & self.floors[beyond].gauge.full();
                    }
                    self.visit(beyond, seeds);
                }
            }
        }
    }

    #[inline]
    fn visit(&mut self, floor: usize, seeds: Sheet) {
        let unvisited = &mut self.floors[floor].unvisited;
        if !(seeds & *unvisited).is_empty() {
            let cells = seeds.flooded(*unvisited);
            *unvisited = *unvisited ^ cells;
            self.body.push((floor, cells));
        }
    }

    fn look_above(&mut self, floor: usize, cells: Sheet) {
        let above = self.neighbor(floor, Face::Top);
        let full = cells & self.floors[floor].gauge.full();
        self.touch_springs(above, cells);
        self.claim(above, full);
        let Floor { corner, gauge, .. } = &self.floors[floor];
        gauge.split(cells & !(full & self.floors[above].gauge.wet), |amount, cells| {
            let spots = Spots::new(*corner, cells, amount);
            self.surface.givers.extend(spots);
            self.surface.takers.extend(spots.filter(|_| amount < MAX_LEVEL));
        });
    }

    fn look_beside(&mut self, floor: usize, cells: Sheet) {
        let mut resting = None;
        for side in Face::SIDES {
            for (part, reached) in cells.moved(side).into_iter().enumerate() {
                if reached.is_empty() {
                    continue;
                }
                let there = if part == 0 { floor } else { self.neighbor(floor, side) };
                self.touch_springs(there, reached);
                if !(reached & self.floors[there].gauge.open).is_empty() {
                    let resting = *resting.get_or_insert_with(|| self.resting(floor, cells));
                    self.claim(there, resting.moved(side)[part]);
                }
            }
        }
    }

    /// The cells among `cells` that stand on something, through any full cells below them.
    fn resting(&mut self, mut floor: usize, cells: Sheet) -> Sheet {
        let (mut resting, mut afloat) = (Sheet::EMPTY, cells);
        for _ in 0..MAX_DEPTH {
            floor = self.neighbor(floor, Face::Bottom);
            let gauge = &self.floors[floor].gauge;
            (resting, afloat) = (resting | (afloat & gauge.firm), afloat & gauge.full());
            if afloat.is_empty() {
                break;
            }
        }
        resting | afloat
    }

    /// Makes the open ones of `cells` this body's takers.
    #[inline]
    fn claim(&mut self, floor: usize, cells: Sheet) {
        let Floor { corner, gauge, .. } = &mut self.floors[floor];
        self.surface.takers.extend(Spots::new(*corner, cells & gauge.open, 0));
        gauge.open = gauge.open & !cells;
    }

    #[inline]
    fn touch_springs(&mut self, floor: usize, cells: Sheet) {
        let floor = &self.floors[floor];
        if let Some(spring) = floor.first(cells & floor.gauge.springs) {
            let highest = self.surface.spring.filter(|highest| highest.y >= spring.y);
            self.surface.spring = highest.or(Some(spring));
        }
    }

    /// Raises all of the body that is below the surface of a spring that it touches, if any is.
    fn fill_from_spring(&self) -> Option<Vec<JobMessage>> {
        let (mut from, mut reader) = (self.surface.spring?, self.snapshot.reader());
        let is_spring = |block| self.snapshot.inputs.traits.is_spring_of(block, self.fluid);
        while reader.get(from + Cell::Y).is_some_and(is_spring) {
            from.y += 1;
        }
        let (mut moves, kind) = (Vec::new(), MoveKind::Pour(MAX_LEVEL));
        for Spots { corner, cells, .. } in
            self.surface.takers.iter().filter(|it| it.corner.y <= from.y)
        {
            cells.for_each(|bit| {
                let to = corner + Sheet::offset(bit);
                moves.push(JobMessage::BlockMove(BlockMove { from, to, kind }));
            });
        }
        (!moves.is_empty()).then_some(moves)
    }

    #[inline]
    fn neighbor(&mut self, floor: usize, face: Face) -> usize {
        if let Some(known) = self.floors[floor].neighbors[face as usize] {
            return known.get() as usize - 1;
        }
        let next = self.floor_at(self.floors[floor].corner + face.normal() * Cell::new(16, 1, 16));
        self.floors[floor].neighbors[face as usize] = NonZeroU32::new(next as u32 + 1);
        self.floors[next].neighbors[face.opposite() as usize] = NonZeroU32::new(floor as u32 + 1);
        next
    }

    fn floor_at(&mut self, corner: Cell) -> usize {
        *self.numbers.entry(corner).or_insert_with(|| {
            let gauge = Gauge::at(corner, self.fluid, self.snapshot);
            self.floors.push(Floor { corner, gauge, unvisited: gauge.wet, neighbors: [None; 6] });
            self.floors.len() - 1
        })
    }
}

impl Floor {
    #[inline]
    fn first(&self, cells: Sheet) -> Option<Cell> {
        Some(self.corner + Sheet::offset(cells.first()?))
    }
}
