//! Where a world has static bodies: near its viewers, and near the game's own bodies.

use glam::{I64Vec3, IVec3};
use godot::classes::physics_server_3d::BodyState;
use godot::classes::{Engine, PhysicsServer3D};
use godot::prelude::*;
use loam_light::EditMark;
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
    /// One for each [`Cause`], so that neither starves the other.
    paces: [Pace; 2],
    /// Since when some stack that is wanted has been waiting to be made for the first time.
    lacking_since: Option<EditMark>,
}

/// Why a stack is made.
#[derive(Clone, Copy)]
enum Cause {
    Changed,
    New,
}

#[derive(Default)]
struct Stack {
    /// A stack that never had anything solid has none.
    body: Option<StackBody>,
    outdated_since: Option<EditMark>,
    /// The cells that have changed since it was made, other than by loading and unloading.
    edited: Option<CellBox>,
    /// How many physics steps were over as it kept some old shapes, if it still has them, and since when
    /// those are outdated.
    lingers_since: Option<(u64, EditMark)>,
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
        let paces = [(); 2].map(|()| Pace::new(MIN_BODIES_PER_SECOND));
        Self { meshes_floors, settings: None, stacks, sources, shapes, paces, lacking_since: None }
    }

    pub fn settings(&self) -> Option<BodySettings> {
        self.settings
    }

    pub fn configure(&mut self, settings: BodySettings) {
        self.settings = Some(settings);
        let bodies = self.stacks.values_mut().filter_map(|stack| stack.body.as_mut());
        bodies.for_each(|it| it.body.configure(settings));
    }

    /// Follows the `reaches` and the blocks as they are `now`, and gives the moment of the oldest change
    /// that is left.
    pub fn update(
        &mut self,
        map: &Map,
        reaches: &[Reach],
        visitors: &Visitors,
        now: EditMark,
        budget: Budget,
    ) -> Option<EditMark> {
        // Godot Physics refuses changes while it runs the handlers of its signals.
        if Engine::singleton().is_in_physics_frame() {
            return Some(EditMark::default());
        }
        self.forget_far(map, reaches);
        self.note_changes(map, now);

        let (mut changed, mut new) = (Vec::new(), Vec::new());
        for reach in reaches {
            for at in reach.stacks(map, 0) {
                match self.stacks.get(&at) {
                    Some(stack) => {
                        changed.extend(stack.behind_since().map(|it| (it, reach.gap_to(at), at)))
                    }
                    None if is_surrounded(at, map) => new.push((reach.gap_to(at), at)),
                    None => {}
                }
            }
        }
        // The oldest edits go first, so that steady editing cannot put one off.
        changed.sort_by_key(|&(since, gap, _)| (since, gap));
        new.sort_by_key(|&(gap, _)| gap);
        let due = changed.iter().filter(|(.., at)| self.stacks[at].is_due());
        let due = Vec::from_iter(due.map(|&(.., at)| (0, at)));
        self.build_some(&due, Cause::Changed, map, visitors, budget);
        let has_all = self.build_some(&new, Cause::New, map, visitors, budget);
        self.lacking_since = (!has_all).then(|| self.lacking_since.unwrap_or(now));

        let left = changed.iter().filter_map(|(.., at)| self.stacks[at].behind_since());
        left.chain(self.lacking_since).min()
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

    /// Makes the first of the `due` stacks, each of which comes with its squared distance, as far as
    /// the pace and the budget allow. Returns whether that was all.
    fn build_some(
        &mut self,
        due: &[(i64, StackPos)],
        cause: Cause,
        map: &Map,
        visitors: &Visitors,
        budget: Budget,
    ) -> bool {
        let owed = self.paces[cause as usize].begin_step();
        for (count, &(gap, at)) in due.iter().enumerate() {
            // An edit, or a stack beside a viewer's, does not wait for a quieter step.
            let must_wait = match gap > 16 * 16 {
                true => count >= owed && budget.is_half_spent(),
                false => count >= owed.max(1) && budget.is_spent(),
            };
            if must_wait {
                return false;
            }
            self.build_if_due(at, map, visitors);
            self.paces[cause as usize].note_done();
        }
        self.paces[cause as usize].note_idle();
        true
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

    fn note_changes(&mut self, map: &Map, now: EditMark) {
        for (&position, source) in
            self.sources.iter_mut().filter(|(at, it)| !it.is_current(**at, map))
        {
            let before = std::mem::replace(source, Source::new(position, map));
            let Some(cells) = source.solids.difference(&before.solids, position) else { continue };
            let edited = (before.chunk.is_some() && source.chunk.is_some()).then_some(cells);
            for at in StackPos::covering(cells.grown(Solids::MARGIN)) {
                self.stacks.entry(at).and_modify(|stack| {
                    stack.outdated_since.get_or_insert(now);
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
        let outdated_since = stack.outdated_since.take();
        let may_linger = outdated_since.is_some();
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
        stack.lingers_since = outdated_since.filter(|_| !is_done).map(|it| (finished_steps(), it));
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
        self.outdated_since.is_some()
            || self.lingers_since.is_some_and(|(steps, _)| steps < finished_steps())
    }

    /// The moment of the oldest change that its shapes do not show.
    fn behind_since(&self) -> Option<EditMark> {
        self.lingers_since.map(|(_, since)| since).or(self.outdated_since)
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
