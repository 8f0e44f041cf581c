//! Which chunks are awake, and for what. A chunk that is not here costs nothing.

use loam_map::{Cell, CellBox, ChunkPos, ColumnPos, Layers, Map};
use rustc_hash::FxHashMap;

use crate::block_traits::Needs;
use crate::snapshot::TickInputs;
use crate::systems::growth;

/// How many layers below a change its shadow is taken to fall.
const SHADOW_LAYERS: i32 = 4;

/// The chunks that have something to do, and the changes that may wake more.
#[derive(Default)]
pub(crate) struct AwakeChunks {
    awake: FxHashMap<ChunkPos, ChunkTasks>,
    /// The cells of each chunk that have changed since the last tick began.
    touched: FxHashMap<ChunkPos, CellBox>,
}

/// The systems that have work to do in one chunk.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ChunkTasks {
    /// The first tick by which each of the chunk's fluids has had a turn to flow and one to level.
    pub flow_until: u64,
    /// Where blocks may have lost what held them.
    pub loose: Option<CellBox>,
    pub growth: bool,
    pub decay: bool,
    pub rules: bool,
}

impl AwakeChunks {
    pub fn touch(&mut self, position: ChunkPos, cells: CellBox) {
        self.touched.entry(position).and_modify(|it| *it = it.hull(cells)).or_insert(cells);
    }

    pub fn touch_cell(&mut self, cell: Cell) {
        self.touch(ChunkPos::of(cell), CellBox::of(cell));
    }

    /// The boxes of cells that have changed since the last tick began.
    pub fn touched(&self) -> impl Iterator<Item = CellBox> {
        self.touched.values().copied()
    }

    pub fn count(&self) -> usize {
        self.awake.len() + self.touched.keys().filter(|it| !self.awake.contains_key(it)).count()
    }

    /// Wakes what the changes since the last tick may have set going.
    pub fn wake_touched(&mut self, map: &Map, inputs: &TickInputs) {
        let mut reached = FxHashMap::<ColumnPos, Layers>::default();
        for (position, cells) in std::mem::take(&mut self.touched) {
            let beside = cells.grown(1);
            for column in beside.columns() {
                self.wake(column, beside.layers(), beside, map, inputs, |at, needs| Needs {
                    growth: false,
                    decay: false,
                    rules: needs.rules && at == position,
                    ..needs
                });
            }
            // Light and the reach of leaves go further.
            let near = cells.grown(growth::REACH);
            for column in near.columns().filter(|_| inputs.settings.growth) {
                add_layers(&mut reached, column, near.layers());
            }
        }
        for (column, near) in reached {
            let shaded = Layers { bottom: near.bottom - SHADOW_LAYERS, ..near };
            self.wake(column, shaded, column.cells(shaded), map, inputs, |at, needs| Needs {
                growth: needs.growth,
                decay: needs.decay && near.contains(at.layer()),
                ..Needs::default()
            });
        }
    }

    /// Wakes chunks that have just become active, and those that may have been waiting for them.
    /// Land that is as it was generated counts as at rest, but for its fluids and the game's rules.
    pub fn wake_arrivals(
        &mut self,
        arrivals: &[(ColumnPos, Layers)],
        is_altered: &dyn Fn(ChunkPos) -> bool,
        map: &Map,
        inputs: &TickInputs,
    ) {
        let mut near = FxHashMap::<ColumnPos, Layers>::default();
        for &(column, layers) in arrivals {
            for column in column.neighborhood() {
                add_layers(&mut near, column, layers);
            }
        }
        for (column, layers) in near {
            let layers = layers.with_neighbors();
            self.wake(column, layers, column.cells(layers), map, inputs, |at, needs| {
                let at_rest = Needs { gravity: false, growth: false, decay: false, ..needs };
                if is_altered(at) { needs } else { at_rest }
            });
        }
    }

    /// Takes out the chunks that `is_due` passes, in a fixed order.
    pub fn take_due(
        &mut self,
        inputs: &TickInputs,
        mut is_due: impl FnMut(ChunkPos, &ChunkTasks) -> bool,
    ) -> Vec<(ChunkPos, ChunkTasks)> {
        let mut due = Vec::new();
        self.awake.retain(|&position, tasks| {
            tasks.flow_until *= u64::from(tasks.flow_until > inputs.tick);
            let is_awake = *tasks != ChunkTasks::default() && inputs.active.has(position);
            let is_due = is_awake && is_due(position, tasks);
            due.extend(is_due.then_some((position, *tasks)));
            is_awake && !is_due
        });
        due.sort_unstable_by_key(|(position, _)| position.order());
        due
    }

    /// Puts back what a job has left to do.
    pub fn keep(&mut self, position: ChunkPos, left: ChunkTasks) {
        if left != ChunkTasks::default() {
            let tasks = self.awake.entry(position).or_default();
            tasks.flow_until = tasks.flow_until.max(left.flow_until);
            tasks.loose = tasks.loose.into_iter().chain(left.loose).reduce(CellBox::hull);
            tasks.growth |= left.growth;
            tasks.decay |= left.decay;
            tasks.rules |= left.rules;
        }
    }

    /// Wakes the active chunks among `layers` for what `choose` keeps of their needs. Blocks in
    /// `loose` may have lost their hold.
    fn wake(
        &mut self,
        position: ColumnPos,
        layers: Layers,
        loose: CellBox,
        map: &Map,
        inputs: &TickInputs,
        choose: impl Fn(ChunkPos, Needs) -> Needs,
    ) {
        let Some((column, active)) = map.column(position).zip(inputs.active.layers(position))
        else {
            return;
        };
        for layer in layers.intersection(active).iter() {
            let (Some(chunk), at) = (column.chunk(layer), position.chunk(layer)) else { continue };
            let Needs { flow_interval, gravity, growth, decay, rules } =
                choose(at, inputs.traits.needs_of(chunk));
            let flow_until =
                if flow_interval > 0 { inputs.tick + 2 * flow_interval.max(2) } else { 0 };
            let loose = gravity.then_some(loose);
            self.keep(at, ChunkTasks { flow_until, loose, growth, decay, rules });
        }
    }
}

fn add_layers(columns: &mut FxHashMap<ColumnPos, Layers>, column: ColumnPos, layers: Layers) {
    columns.entry(column).and_modify(|it| *it = it.hull(layers)).or_insert(layers);
}
