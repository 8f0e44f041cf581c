//! Where a world has static bodies: near its viewers, and near the game's own bodies.

use glam::{I64Vec3, IVec3};
use godot::classes::physics_server_3d::BodyState;
use godot::classes::{Engine, PhysicsServer3D};
use godot::prelude::*;
use loam_map::{Aabb, CellBox, Chunk, ChunkPos, Face, Map, Solids, Triangle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::shapes::Shapes;
use super::stack::{StackBody, StackPos};
use super::static_body::BodySettings;
use super::visitors::{Visitor, Visitors};
use crate::budget::Budget;
use crate::pace::Pace;

/// The furthest that a viewer reaches in any direction. That takes up to about 6,000 bodies.
pub const MAX_DISTANCE: u16 = 256;
/// A body is kept until it is this much beyond every reach.
const SLACK_CELLS: u16 = 8;
/// Made even when the budget is spent.
const MIN_BODIES_PER_SECOND: f64 = 30.0;

/// The cells up to `distance` round some others, on each axis.
#[derive(Clone, Copy)]
pub struct Reach {
    cells: CellBox,
    distance: u16,
}

pub struct Colliders {
    /// Whether floors are meshes, as Jolt needs.
    meshes_floors: bool,
    settings: Option<BodySettings>,
    stacks: FxHashMap<StackPos, Stack>,
    /// All that the stacks were made from.
    sources: FxHashMap<ChunkPos, Source>,
    shapes: Shapes,
    pace: Pace,
}

#[derive(Default)]
struct Stack {
    /// A stack that never had anything solid has none.
    body: Option<StackBody>,
    is_outdated: bool,
    /// The cells that have changed since it was made, other than by loading and unloading.
    edited: Option<CellBox>,
    /// How many physics steps were over as it kept some old shapes, if it still has them.
    lingers_since: Option<u64>,
}

struct Source {
    chunk: Option<Chunk>,
    /// The six chunks round it, if it has blocks that connect to theirs.
    neighbors: Vec<(ChunkPos, Option<Chunk>)>,
    solids: Solids,
}

impl Colliders {
    pub fn new(meshes_floors: bool) -> Self {
        let (stacks, sources, shapes) = Default::default();
        let pace = Pace::new(MIN_BODIES_PER_SECOND);
        Self { meshes_floors, settings: None, stacks, sources, shapes, pace }
    }

    pub fn settings(&self) -> Option<BodySettings> {
        self.settings
    }

    pub fn configure(&mut self, settings: BodySettings) {
        self.settings = Some(settings);
        let bodies = self.stacks.values_mut().filter_map(|stack| stack.body.as_mut());
        bodies.for_each(|it| it.body.configure(settings));
    }

    /// Follows the `reaches` and the blocks, and returns whether it has caught up.
    pub fn update(
        &mut self,
        map: &Map,
        reaches: &[Reach],
        visitors: &Visitors,
        budget: Budget,
    ) -> bool {
        // Godot Physics refuses changes while it runs the handlers of its signals.
        if Engine::singleton().is_in_physics_frame() {
            return false;
        }
        self.forget_far(map, reaches);
        self.note_changes(map);

        let mut due = Vec::new();
        for reach in reaches {
            for at in reach.stacks(map, 0) {
                match self.stacks.get(&at) {
                    Some(stack) if stack.is_due() => due.push((false, reach.gap_to(at), at)),
                    None if is_surrounded(at, map) => due.push((true, reach.gap_to(at), at)),
                    _ => {}
                }
            }
        }
        // Edits first, and then the nearest.
        due.sort_by_key(|&(is_new, gap, _)| (is_new, gap));
        let owed = self.pace.begin_step();
        for (count, (is_new, gap, at)) in due.into_iter().enumerate() {
            // An edit, or a stack beside a viewer's, does not wait for a quieter step.
            let must_wait = match is_new && gap > 16 * 16 {
                true => count >= owed && budget.is_half_spent(),
                false => count >= owed.max(1) && budget.is_spent(),
            };
            if must_wait {
                return false;
            }
            self.build_if_due(at, map, visitors);
            self.pace.note_done();
        }
        self.pace.note_idle();
        let lingers = |at| self.stacks.get(&at).is_some_and(|it| it.lingers_since.is_some());
        !reaches.iter().flat_map(|reach| reach.stacks(map, 0)).any(lingers)
    }

    /// Makes the bodies for `cells` at once. Returns whether all of those are loaded.
    pub fn require(&mut self, map: &Map, cells: CellBox, visitors: &Visitors) -> bool {
        let Some(cells) = cells.intersection(map.bounds().cells()) else { return true };
        let is_loaded = cells.chunks().all(|position| map.chunk(position).is_some());
        if is_loaded {
            StackPos::covering(cells).for_each(|at| self.build_if_due(at, map, visitors));
        }
        is_loaded
    }

    fn forget_far(&mut self, map: &Map, reaches: &[Reach]) {
        let kept: FxHashSet<StackPos> =
            reaches.iter().flat_map(|it| it.stacks(map, SLACK_CELLS)).collect();
        let count = self.stacks.len();
        self.stacks.retain(|at, _| kept.contains(at));
        if self.stacks.len() < count {
            self.sources.retain(|position, _| {
                StackPos::covering(position.cells().grown(1))
                    .any(|at| self.stacks.contains_key(&at))
            });
        }
    }

    fn note_changes(&mut self, map: &Map) {
        for (&position, source) in
            self.sources.iter_mut().filter(|(at, it)| !it.is_current(**at, map))
        {
            let before = std::mem::replace(source, Source::new(position, map));
            let Some(cells) = source.solids.difference(&before.solids, position) else { continue };
            let edited = (before.chunk.is_some() && source.chunk.is_some()).then_some(cells);
            for at in StackPos::covering(cells.grown(Solids::MARGIN)) {
                self.stacks.entry(at).and_modify(|stack| {
                    stack.is_outdated = true;
                    stack.edited = stack.edited.into_iter().chain(edited).reduce(CellBox::hull);
                });
            }
        }
    }

    fn build_if_due(&mut self, at: StackPos, map: &Map, visitors: &Visitors) {
        let is_due = self.stacks.get(&at).is_none_or(Stack::is_due);
        let Some(settings) = self.settings.filter(|_| is_due) else { return };
        let (floors, boxes) = self.shapes_of(at, map);
        let stack = self.stacks.entry(at).or_default();
        // Old shapes linger only once, since an edit is not done until they have gone.
        let may_linger = std::mem::take(&mut stack.is_outdated);
        let edited = stack.edited.take();
        if boxes.is_empty() && stack.body.is_none() {
            return;
        }

        let mut server = PhysicsServer3D::singleton();
        let near: Vec<&Visitor> = visitors.within(at.cells().grown(Solids::MARGIN)).collect();
        let sleepers: Vec<_> = near.iter().filter(|it| it.is_asleep(&server)).collect();
        let watchers = near.iter().filter(|it| may_linger && it.monitors());
        let watchers: Vec<_> = watchers.map(|it| it.bounds(at.origin())).collect();
        let body = stack.body.get_or_insert_with(|| StackBody::new(at, self.meshes_floors));
        let is_done = body.set_boxes(&boxes, &watchers, &mut self.shapes);
        body.set_floors(floors);
        stack.lingers_since = (!is_done).then(finished_steps);
        body.body.configure(settings);

        // Godot Physics puts off changes of shapes, even for rays, until a call such as this one. It then wakes
        // all that touch the stack, while Jolt wakes none.
        if settings.space.is_valid() {
            server.body_apply_central_impulse(body.body.rid, Vector3::ZERO);
        }
        for sleeper in sleepers {
            let sleeps_on = edited.is_none_or(|edited| !edited.overlaps(sleeper.touched_cells()));
            // To Jolt, a body also sleeps until its first step, but the node knows better.
            if !sleeps_on || sleeper.sleeping().is_some() {
                server.body_set_state(sleeper.rid, BodyState::SLEEPING, &sleeps_on.to_variant());
            }
        }
        // Godot Physics looks for what an area overlaps only once that has moved.
        for area in near.iter().filter_map(|it| it.area()) {
            let transform = server.area_get_transform(area);
            server.area_set_transform(area, transform);
        }
    }

    /// The shapes of a stack, relative to its lowest corner.
    fn shapes_of(&mut self, at: StackPos, map: &Map) -> (Vec<Triangle>, Vec<Aabb>) {
        let cells = at.cells();
        for position in CellBox::new(cells.min() - IVec3::new(1, 0, 1), cells.max() + 1).chunks() {
            self.sources.entry(position).or_insert_with(|| Source::new(position, map));
        }
        let (mut all_floors, mut all_boxes) = (Vec::new(), Vec::new());
        for position in cells.chunks() {
            let around = |step| &self.sources[&ChunkPos(position.0 + step)].solids;
            let (floors, boxes) = match self.meshes_floors {
                true => Solids::floors_and_boxes(around),
                false => (Vec::new(), around(IVec3::ZERO).boxes()),
            };
            let offset = (position.origin() - at.origin()).as_vec3();
            all_floors.extend(floors.into_iter().map(|it| it.map(|corner| corner + offset)));
            all_boxes.extend(boxes.into_iter().map(|it| it.shifted(offset)));
        }
        (all_floors, all_boxes)
    }
}

impl Reach {
    pub fn new(cells: CellBox, distance: u16) -> Self {
        Self { cells, distance }
    }

    /// The stacks within the reach and `slack` more.
    fn stacks(self, map: &Map, slack: u16) -> impl Iterator<Item = StackPos> {
        let cells = self.cells.grown(self.distance + slack).intersection(map.bounds().cells());
        let furthest = i64::from(MAX_DISTANCE + slack).pow(2);
        cells
            .into_iter()
            .flat_map(StackPos::covering)
            .filter(move |&at| self.gap_to(at) <= furthest)
    }

    /// The square of the distance to a stack.
    fn gap_to(self, at: StackPos) -> i64 {
        let (own, other) = (self.cells, at.cells());
        let gap = (other.min() - own.max()).max(own.min() - other.max());
        gap.as_i64vec3().max(I64Vec3::ZERO).length_squared()
    }
}

impl Stack {
    fn is_due(&self) -> bool {
        self.is_outdated || self.lingers_since.is_some_and(|since| since < finished_steps())
    }
}

impl Source {
    fn new(position: ChunkPos, map: &Map) -> Self {
        let chunk = map.chunk(position).cloned();
        let mut blocks = chunk.iter().flat_map(Chunk::palette);
        let connects = blocks.any(|&block| map.table()[block].goes_by_neighbors());
        let beside =
            Face::ALL.into_iter().filter(|_| connects).map(|it| ChunkPos(position.0 + it.normal()));
        let neighbors = beside.map(|at| (at, map.chunk(at).cloned())).collect();
        Self { chunk, neighbors, solids: Solids::of(map, position) }
    }

    fn is_current(&self, position: ChunkPos, map: &Map) -> bool {
        let is_same = |at: ChunkPos, known: &Option<Chunk>| match (known, map.chunk(at)) {
            (Some(known), Some(chunk)) => known.is_snapshot_of(chunk),
            (known, chunk) => known.is_none() && chunk.is_none(),
        };
        is_same(position, &self.chunk)
            && self.neighbors.iter().all(|(at, known)| is_same(*at, known))
    }
}

fn finished_steps() -> u64 {
    let engine = Engine::singleton();
    engine.get_physics_frames() - u64::from(engine.is_in_physics_frame())
}

/// Whether the top of a stack and all round that are loaded, so that it is not made again for each
/// neighbour that arrives.
fn is_surrounded(at: StackPos, map: &Map) -> bool {
    let (cells, world) = (at.cells().grown(1), map.bounds().cells());
    let y = at.cells().max().y.min(world.max().y);
    let top = CellBox::new(cells.min().with_y(y), cells.max().with_y(y)).intersection(world);
    top.is_some_and(|top| top.chunks().all(|position| map.chunk(position).is_some()))
}
