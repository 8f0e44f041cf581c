//! The ponds that rain leaves.

use std::collections::BTreeMap;

use loam_map::{Block, Cell, ColumnPos, Face, MAX_LEVEL, Random};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::draft::Draft;
use crate::job_message::JobMessage;
use crate::snapshot::{Reader, Snapshot, TickInputs};

/// A pond gains a level this often under rain, and otherwise loses one half as often.
const RAIN_PERIOD: u64 = 20;
const DRYING_PERIOD: u64 = 40;
/// The most cells in a pond. What is wider or deeper is no hollow, and the rain runs off or is lost
/// in it.
const MAX_POND_CELLS: usize = 256;
const MAX_POND_DEPTH: i32 = 2;

/// How many levels of rain each cell has had. Only those dry up, so other water stays.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<([i32; 3], u8)>", into = "Vec<([i32; 3], u8)>")]
pub(crate) struct Puddles(BTreeMap<[i32; 3], u8>);

pub fn is_due(column: ColumnPos, inputs: &TickInputs) -> bool {
    let turn = Random::new(0).at(column.x, column.z).bits() >> 8;
    (inputs.tick + turn).is_multiple_of(RAIN_PERIOD) && inputs.weather().is_raining_over(column)
}

/// The hollows whose first cell is in `column`.
pub fn find_ponds(column: ColumnPos, snapshot: &Snapshot) -> Vec<JobMessage> {
    let Some(water) = snapshot.inputs.traits.rain else { return Vec::new() };
    let mut finder =
        PondFinder { snapshot, reader: snapshot.reader(), water, visits: FxHashMap::default() };
    let places =
        (0..256).map(|index| column.chunk(0).origin() + Cell::new(index & 15, 0, index >> 4));
    let is_own = |pond: &Vec<Cell>| {
        pond.iter().min_by_key(|it| (it.z, it.x)).map(|&it| ColumnPos::of(it)) == Some(column)
    };
    places
        .filter_map(|place| finder.pond_under(place))
        .filter(is_own)
        .map(JobMessage::Rain)
        .collect()
}

struct PondFinder<'a> {
    snapshot: &'a Snapshot,
    reader: Reader<'a>,
    water: Block,
    /// For each cell that was reached, the cell that it was reached from first.
    visits: FxHashMap<Cell, Cell>,
}

impl PondFinder<'_> {
    fn pond_under(&mut self, place: Cell) -> Option<Vec<Cell>> {
        let top = place.with_y(self.snapshot.map.surface_y(place.x, place.z)? - 1);
        let block = self.reader.get(top)?;
        let start =
            if block.id() == self.water.id() && block != self.water { top } else { top + Cell::Y };
        let (mut pond, mut next) = (vec![start], 0);
        self.visits.insert(start, start).is_none().then_some(())?;
        while let Some(&cell) = pond.get(next) {
            (pond.len() <= MAX_POND_CELLS && self.can_hold_rain(cell)).then_some(())?;
            for beside in Face::SIDES.map(|side| cell + side.normal()) {
                let bank = &self.snapshot.inputs.traits[self.reader.get(beside)?];
                if !bank.is_solid || bank.holds_fluid {
                    match self.visits.insert(beside, start) {
                        None => pond.push(beside),
                        Some(from) => (from == start).then_some(())?,
                    }
                }
            }
            next += 1;
        }
        Some(pond)
    }

    /// Whether rain stays in `cell`. A hollow with plants in it drains, so that rain washes nothing
    /// away.
    fn can_hold_rain(&mut self, cell: Cell) -> bool {
        let is_free =
            self.reader.get(cell).is_some_and(|it| it == Block::AIR || it.id() == self.water.id());
        let mut below = (1..=MAX_POND_DEPTH).map(|depth| self.reader.get(cell - Cell::Y * depth));
        let bed = below.find(|&block| block != Some(self.water)).flatten();
        is_free && bed.is_some_and(|bed| self.snapshot.inputs.traits[bed].is_opaque)
    }
}

impl Puddles {
    pub fn rain_on(&mut self, pond: &[Cell], draft: &mut Draft) {
        let Some(water) = draft.traits.rain else { return };
        for &cell in pond {
            let block = draft.get(cell).filter(|&it| it == Block::AIR || it.id() == water.id());
            if let Some(level) = block.map(Block::level).filter(|&level| level < MAX_LEVEL) {
                draft.set(cell, water.with_level(level + 1));
                let rained = self.0.entry(cell.to_array()).or_default();
                *rained = rained.saturating_add(1);
            }
        }
    }

    pub fn dry(&mut self, draft: &mut Draft) {
        let (inputs, water) = (draft.inputs, draft.traits.rain);
        let Some(water) = water.filter(|_| inputs.tick.is_multiple_of(DRYING_PERIOD)) else {
            return;
        };
        self.0.retain(|&cell, rained| {
            let cell = Cell::from(cell);
            let Some(block) = draft.get(cell) else { return true };
            if block.id() != water.id() {
                return false;
            }
            let is_under_more = draft.get(cell + Cell::Y).is_some_and(|it| it.id() == water.id());
            if !is_under_more && !inputs.weather().is_raining_over(ColumnPos::of(cell)) {
                draft.set(cell, draft.map.table().normalized(block.with_level(block.level() - 1)));
                *rained = rained.saturating_sub(1);
            }
            *rained > 0
        });
    }
}

impl From<Vec<([i32; 3], u8)>> for Puddles {
    fn from(cells: Vec<([i32; 3], u8)>) -> Self {
        Self(cells.into_iter().filter(|(cell, _)| cell[1] < i32::MAX).collect())
    }
}

impl From<Puddles> for Vec<([i32; 3], u8)> {
    fn from(puddles: Puddles) -> Self {
        puddles.0.into_iter().collect()
    }
}
