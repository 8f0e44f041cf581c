//! Which chunks are awake, and for what. A chunk that is not here costs nothing.

use loam_map::{Cell, CellBox, ChunkPos, ColumnPos, Layers, Map, RecordChange, Region};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::active::ActiveChunks;
use crate::block_traits::Needs;
use crate::snapshot::TickInputs;
use crate::systems::growth;
use crate::unfinished_chunks::UnfinishedChunks;

/// How many layers below a change its shadow is taken to fall.
const SHADOW_LAYERS: i32 = 4;

/// The chunks that have something to do, and the changes that may wake more.
#[derive(Default)]
pub(crate) struct AwakeChunks {
    awake: FxHashMap<ChunkPos, ChunkTasks>,
    /// The cells of each chunk that have changed since the last tick began.
    touched: FxHashMap<ChunkPos, Touch>,
    /// The chunks that were taken out for the last tick's jobs.
    running: Vec<(ChunkPos, ChunkTasks)>,
    pub unfinished: UnfinishedChunks,
}

/// What has changed in one chunk.
#[derive(Clone, Copy)]
pub(crate) struct Touch {
    pub cells: CellBox,
    /// Whether a leaf or a trunk may have come or gone. Nothing else starves leaves.
    pub has_foliage: bool,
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

/// What the changes in and near one column may have set going in it.
#[derive(Default)]
struct Stir {
    /// The layers that are beside a change, each with the cells that may have lost their hold.
    loose: SmallVec<[(i32, CellBox); 3]>,
    /// The layers whose light may have changed.
    shaded: Option<Layers>,
    /// The layers whose leaves may have gained or lost a trunk.
    fed: Option<Layers>,
}

impl Stir {
    fn add(&mut self, &Touch { cells, has_foliage }: &Touch, column: ColumnPos, has_growth: bool) {
        let beside = cells.grown(1);
        if beside.overlaps(column.cells(beside.layers())) {
            for layer in beside.layers().iter() {
                match self.loose.iter_mut().find(|(known, _)| *known == layer) {
                    Some((_, loose)) => *loose = loose.hull(beside),
                    None => self.loose.push((layer, beside)),
                }
            }
        }
        if has_growth {
            let near = cells.grown(growth::REACH).layers();
            let shaded = Layers { bottom: near.bottom - SHADOW_LAYERS, ..near };
            self.shaded = Some(self.shaded.map_or(shaded, |it| it.hull(shaded)));
            if has_foliage {
                self.fed = Some(self.fed.map_or(near, |it| it.hull(near)));
            }
        }
    }

    fn layers(&self) -> Option<Layers> {
        let loose = self.loose.iter().map(|&(layer, _)| Layers { bottom: layer, top: layer });
        self.shaded.or_else(|| loose.reduce(Layers::hull))
    }

    fn loose_in(&self, layer: i32) -> Option<CellBox> {
        self.loose.iter().find(|&&(known, _)| known == layer).map(|&(_, cells)| cells)
    }
}

impl ChunkTasks {
    /// The tasks of a chunk that is woken for `needs`. Blocks in `loose` may have lost their hold.
    fn of(needs: Needs, loose: Option<CellBox>, inputs: &TickInputs) -> Self {
        let Needs { flow_interval, gravity, growth, decay, rules } = needs;
        let flow_until = if flow_interval > 0 { inputs.tick + 2 * flow_interval.max(2) } else { 0 };
        Self { flow_until, loose: loose.filter(|_| gravity), growth, decay, rules }
    }

    /// Adds the tasks of `other`.
    pub fn merge(&mut self, other: Self) {
        self.flow_until = self.flow_until.max(other.flow_until);
        self.loose = self.loose.into_iter().chain(other.loose).reduce(CellBox::hull);
        self.growth |= other.growth;
        self.decay |= other.decay;
        self.rules |= other.rules;
    }
}

impl AwakeChunks {
    pub fn touch(&mut self, position: ChunkPos, touch: Touch) {
        let all = self.touched.entry(position).or_insert(touch);
        all.cells = all.cells.hull(touch.cells);
        all.has_foliage |= touch.has_foliage;
    }

    pub fn touch_cell(&mut self, cell: Cell) {
        self.touch(ChunkPos::of(cell), Touch { cells: CellBox::of(cell), has_foliage: false });
    }

    /// The boxes of cells that have changed since the last tick began.
    pub fn touched(&self) -> impl Iterator<Item = CellBox> {
        self.touched.values().map(|touch| touch.cells)
    }

    pub fn count(&self) -> usize {
        self.awake.len() + self.touched.keys().filter(|it| !self.awake.contains_key(it)).count()
    }

    /// Wakes what the changes since the last tick may have set going.
    pub fn wake_touched(&mut self, map: &Map, inputs: &TickInputs) {
        let touched = std::mem::take(&mut self.touched);
        let mut columns = FxHashMap::<ColumnPos, Stir>::default();
        columns.reserve(touched.len());
        // Light and the reach of leaves go further than a block's hold.
        let reach = if inputs.settings.growth { growth::REACH } else { 1 };
        for touch in touched.values() {
            for column in touch.cells.grown(reach).columns() {
                columns.entry(column).or_default().add(touch, column, inputs.settings.growth);
            }
        }
        for (position, stir) in columns {
            let Some((column, active)) = map.column(position).zip(inputs.active.layers(position))
            else {
                continue;
            };
            for layer in stir.layers().into_iter().flat_map(|it| it.intersection(active).iter()) {
                let (Some(chunk), at) = (column.chunk(layer), position.chunk(layer)) else {
                    continue;
                };
                let (needs, loose) = (inputs.traits.needs_of(chunk), stir.loose_in(layer));
                let needs = Needs {
                    flow_interval: loose.map_or(0, |_| needs.flow_interval),
                    gravity: needs.gravity,
                    growth: needs.growth && stir.shaded.is_some_and(|it| it.contains(layer)),
                    decay: needs.decay && stir.fed.is_some_and(|it| it.contains(layer)),
                    rules: needs.rules && touched.contains_key(&at),
                };
                self.keep(at, ChunkTasks::of(needs, loose, inputs));
            }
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
            if !self.unfinished.is_empty() {
                self.resume(column, layers, map, inputs);
            }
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
            if tasks.flow_until <= inputs.tick {
                tasks.flow_until = 0;
            }
            if !inputs.active.has(position) {
                self.unfinished.put(position, *tasks);
                return false;
            }
            let is_awake = *tasks != ChunkTasks::default();
            let is_due = is_awake && is_due(position, tasks);
            due.extend(is_due.then_some((position, *tasks)));
            is_awake && !is_due
        });
        // Each tick reads all of it, and much wakes at once when land is first loaded.
        self.awake.shrink_to(2 * (self.awake.len() + due.len()));
        due.sort_unstable_by_key(|(position, _)| position.order());
        self.running.clone_from(&due);
        due
    }

    /// Puts back what a job has left to do.
    pub fn keep(&mut self, position: ChunkPos, left: ChunkTasks) {
        if left != ChunkTasks::default() {
            self.awake.entry(position).or_default().merge(left);
        }
    }

    /// Keeps what the last changes may have set going in chunks that are no longer active. Those may
    /// be unloaded by now, so what their blocks can do is looked at when they come back.
    pub fn note_lost(&mut self, lost: &FxHashMap<ColumnPos, Layers>, active: &ActiveChunks) {
        if lost.is_empty() {
            return;
        }
        for Touch { cells, .. } in self.touched.values() {
            let (beside, near) = (cells.grown(1), cells.grown(growth::REACH));
            let shaded = Layers { bottom: near.layers().bottom - SHADOW_LAYERS, ..near.layers() };
            for (column, &layers) in near.columns().filter_map(|it| Some((it, lost.get(&it)?))) {
                let chunks = shaded.intersection(layers).iter().map(|layer| column.chunk(layer));
                for position in chunks.filter(|&position| !active.has(position)) {
                    let loose = beside.intersection(position.cells());
                    let decay = near.overlaps(position.cells());
                    let tasks = ChunkTasks { loose, growth: true, decay, ..ChunkTasks::default() };
                    self.unfinished.put(position, tasks);
                }
            }
        }
    }

    /// Puts every chunk to sleep. Each goes on with its unfinished tasks when it next arrives.
    pub fn suspend(&mut self) {
        self.awake.drain().for_each(|(position, tasks)| self.unfinished.put(position, tasks));
    }

    /// Frees the unfinished tasks of the regions that are far and saved.
    pub fn unload(&mut self, is_far: impl Fn(Region) -> bool) {
        self.unfinished.unload(self.awake.keys().copied(), is_far);
    }

    /// What the save lacks. That includes the tasks that a running tick has taken out, and those that
    /// the last changes are about to give.
    pub fn take_unsaved(
        &mut self,
        is_ticking: bool,
        map: &Map,
        inputs: &TickInputs,
    ) -> impl Iterator<Item = RecordChange> + Send + use<> {
        let mut next = Self { touched: self.touched.clone(), ..Self::default() };
        next.wake_touched(map, inputs);
        let running = self.running.iter().copied().filter(|_| is_ticking);
        let awake = self.awake.iter().map(|(&position, &tasks)| (position, tasks));
        self.unfinished.take_unsaved(&mut awake.chain(running).chain(next.awake))
    }

    /// Wakes the chunks of `column` among `layers` for the tasks that they were left with.
    fn resume(&mut self, column: ColumnPos, layers: Layers, map: &Map, inputs: &TickInputs) {
        for layer in layers.iter() {
            let Some(tasks) = self.unfinished.take(column.chunk(layer)) else { continue };
            let only = Layers { bottom: layer, top: layer };
            let loose = tasks.loose.unwrap_or(column.cells(only));
            self.wake(column, only, loose, map, inputs, |_, needs| Needs {
                gravity: needs.gravity && tasks.loose.is_some(),
                growth: needs.growth && tasks.growth,
                decay: needs.decay && tasks.decay,
                ..Needs::default()
            });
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
            let needs = choose(at, inputs.traits.needs_of(chunk));
            self.keep(at, ChunkTasks::of(needs, Some(loose), inputs));
        }
    }
}

fn add_layers(columns: &mut FxHashMap<ColumnPos, Layers>, column: ColumnPos, layers: Layers) {
    columns.entry(column).and_modify(|it| *it = it.hull(layers)).or_insert(layers);
}
