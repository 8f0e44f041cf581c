//! A box that walks and slides on the voxels.

use glam::{BVec3, Vec3};

use crate::{Aabb, Block, Cell, CellBox, Face, Map, Position};

/// Overlaps this shallow are rounding, not collisions.
const SKIN: f32 = 1e-3;
/// A move is made one axis at a time, in pieces this long, so that it stays close to its line.
const PIECE: f32 = 0.5;
/// How far a body looks for room when it finds itself inside a block.
const ESCAPE_REACH: f32 = 2.0;

/// An upright box whose position is the middle of its underside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    /// Where the body's feet are.
    pub position: Position,
    /// The body's size: above zero and up to [`Self::MAX_SIZE`] on each axis.
    pub size: Vec3,
    /// The highest ledge that the body walks up without jumping.
    pub step_height: f32,
}

/// What a body met during a move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contacts {
    /// Whether the body stands on something.
    pub floor: bool,
    /// Whether something stopped the body sideways.
    pub wall: bool,
    /// Whether something stopped the body from rising.
    pub ceiling: bool,
    /// Whether part of the body is in a fluid.
    pub fluid: bool,
    /// The axes along which the body was stopped, by a block or by cells that are not loaded.
    pub stopped: BVec3,
}

impl Contacts {
    /// The contacts of a body that holds still until the cells round it are loaded.
    pub const WAITING: Self =
        Self { floor: false, wall: false, ceiling: false, fluid: false, stopped: BVec3::TRUE };
}

impl Body {
    /// The longest side of a body.
    pub const MAX_SIZE: f32 = 16.0;
    /// The longest single move. A longer one is cut to this.
    pub const MAX_MOTION: f32 = 512.0;

    /// Moves by the finite `motion`, sliding along what is in the way. It holds still where the
    /// map is not loaded, and first gets out of any block that it is inside.
    pub fn slide(&mut self, map: &Map, motion: Vec3) -> Contacts {
        let limit = Vec3::splat(Self::MAX_MOTION);
        let motion = motion.clamp(-limit, limit);
        let pieces = (motion.abs().max_element() / PIECE).ceil().max(1.0);
        let mut around = NearbyBoxes::new(map, self.position.cell, self.reach(motion / pieces));
        if around.unloaded.iter().any(|cell| cell.overlaps(self.aabb().grown(-SKIN))) {
            return Contacts::WAITING;
        }
        if around.is_blocked(self.aabb()) && !self.escape(map) {
            return Contacts::WAITING;
        }
        let mut contacts = Contacts::default();
        for _ in 0..pieces as u32 {
            let piece = Vec3::select(contacts.stopped, Vec3::ZERO, motion / pieces);
            around.cover(map, self.position.cell, self.reach(piece));
            self.slide_piece(&around, piece, &mut contacts);
        }
        around.cover(map, self.position.cell, self.aabb().grown(2.0 * SKIN));
        contacts.floor = motion.y <= 0.0 && around.supports(self.aabb());
        contacts.fluid = around.fluids.iter().any(|fluid| fluid.overlaps(self.aabb().grown(-SKIN)));
        contacts
    }

    /// The body's box, relative to the cell of its position.
    fn aabb(&self) -> Aabb {
        let half = (self.size / 2.0).with_y(0.0);
        Aabb { min: -half, max: half.with_y(self.size.y) }.shifted(self.position.offset)
    }

    /// A box round all that the body might touch in a short `motion`.
    fn reach(&self, motion: Vec3) -> Aabb {
        let start = self.aabb();
        let raised = start.shifted(motion.with_y(self.step_height));
        start.hull(start.shifted(motion)).hull(raised).grown(2.0 * SKIN)
    }

    fn slide_piece(&mut self, around: &NearbyBoxes, motion: Vec3, contacts: &mut Contacts) {
        let start = self.aabb();
        let fall = around.sweep(start, 1, motion.y);
        let fallen = start.shifted(Vec3::Y * fall);
        let mut walk = around.walk(fallen, motion);
        if walk != motion.with_y(0.0) && motion.y <= 0.0 && around.supports(fallen) {
            let over = around.walk_over(fallen, motion, self.step_height);
            if over.with_y(0.0).length_squared() > walk.length_squared() {
                walk = over;
            }
        }

        let stopped = walk.with_y(fall).cmpne(motion);
        let end = fallen.shifted(walk);
        let is_at_block = |axis: usize| {
            stopped.test(axis) && around.touches(end, Face::new(axis, motion[axis] > 0.0))
        };
        contacts.wall |= is_at_block(0) || is_at_block(2);
        contacts.ceiling |= motion.y > 0.0 && is_at_block(1);
        contacts.stopped |= stopped;
        self.position = self.position.shifted(walk + Vec3::Y * fall);
    }

    /// Takes the shortest straight way to free space. Buried deeper than that, it rises by a cell
    /// and returns false.
    fn escape(&mut self, map: &Map) -> bool {
        let start = self.aabb();
        let around = NearbyBoxes::new(map, self.position.cell, start.grown(ESCAPE_REACH));
        let way_past = |solid: &Aabb, face: Face| {
            let axis = face.axis();
            let distance = if face.is_positive() {
                solid.max[axis] - start.min[axis]
            } else {
                start.max[axis] - solid.min[axis]
            };
            (0.0..=ESCAPE_REACH).contains(&distance).then(|| face.normal().as_vec3() * distance)
        };
        let shortest = (around.solids.iter())
            .flat_map(|solid| Face::ALL.map(|face| way_past(solid, face)))
            .flatten()
            .filter(|&way| !around.is_blocked(start.shifted(way)))
            // Downwards counts for more, so that nobody is pushed through a thin floor.
            .min_by_key(|way| (way.y < 0.0, way.length().to_bits()));
        self.position = self.position.shifted(shortest.unwrap_or(Vec3::Y));
        shortest.is_some()
    }
}

/// The boxes near a body, relative to the cell of its position.
struct NearbyBoxes {
    base: Cell,
    /// The cells that were looked at, counted from `base`.
    steps: CellBox,
    solids: Vec<Aabb>,
    unloaded: Vec<Aabb>,
    fluids: Vec<Aabb>,
}

impl NearbyBoxes {
    fn new(map: &Map, base: Cell, reach: Aabb) -> Self {
        let steps = CellBox::new(reach.min.floor().as_ivec3(), reach.max.floor().as_ivec3());
        let mut found = Self {
            base,
            steps,
            solids: Vec::with_capacity(8),
            unloaded: Vec::new(),
            fluids: Vec::new(),
        };
        let mut cursor = map.cursor();
        steps.cells().for_each(|step| match cursor.get_or_void(base.saturating_add(step)) {
            None => found.unloaded.push(Aabb::CELL.shifted(step.as_vec3())),
            Some(Block::AIR) => {}
            Some(block) => {
                let block_type = &map.table()[block];
                let boxes = block_type.boxes(block).map(|part| part.shifted(step.as_vec3()));
                if block_type.stops_bodies() {
                    found.solids.extend(boxes);
                } else if block_type.is_fluid() {
                    found.fluids.extend(boxes);
                }
            }
        });
        found
    }

    /// Gathers the boxes again, unless they already cover `reach`. A walker's whole step then takes
    /// one look.
    fn cover(&mut self, map: &Map, base: Cell, reach: Aabb) {
        let (low, high) = (self.steps.min().as_vec3(), (self.steps.max() + 1).as_vec3());
        if base != self.base || reach.min.cmplt(low).any() || reach.max.cmpge(high).any() {
            *self = Self::new(map, base, reach);
        }
    }

    fn obstacles(&self) -> impl Iterator<Item = &Aabb> {
        self.solids.iter().chain(&self.unloaded)
    }

    fn is_blocked(&self, body: Aabb) -> bool {
        self.obstacles().any(|obstacle| obstacle.overlaps(body.grown(-SKIN)))
    }

    fn supports(&self, body: Aabb) -> bool {
        self.touches(body, Face::Bottom)
    }

    /// Whether a block is right against that side of `body`.
    fn touches(&self, body: Aabb, side: Face) -> bool {
        let probe = body.grown(-SKIN).shifted(side.normal().as_vec3() * 2.0 * SKIN);
        self.solids.iter().any(|solid| solid.overlaps(probe))
    }

    /// How much of the sideways part of `motion` can be made.
    fn walk(&self, body: Aabb, motion: Vec3) -> Vec3 {
        let x = self.sweep(body, 0, motion.x);
        Vec3::new(x, 0.0, self.sweep(body.shifted(Vec3::X * x), 2, motion.z))
    }

    /// As [`Self::walk`], rising by up to `height` first and settling afterwards.
    fn walk_over(&self, body: Aabb, motion: Vec3, height: f32) -> Vec3 {
        let rise = self.sweep(body, 1, height);
        let over = self.walk(body.shifted(Vec3::Y * rise), motion).with_y(rise);
        over + Vec3::Y * self.sweep(body.shifted(over), 1, -rise)
    }

    /// How much of `distance` along `axis` is free.
    fn sweep(&self, body: Aabb, axis: usize, distance: f32) -> f32 {
        if distance == 0.0 {
            return 0.0;
        }
        let mut path = body.grown(-SKIN);
        if distance > 0.0 {
            (path.min[axis], path.max[axis]) = (path.max[axis], body.max[axis] + distance);
        } else {
            (path.min[axis], path.max[axis]) = (body.min[axis] + distance, path.min[axis]);
        }
        self.obstacles().filter(|obstacle| obstacle.overlaps(path)).fold(
            distance,
            |free, obstacle| {
                if distance > 0.0 {
                    free.min(obstacle.min[axis] - body.max[axis])
                } else {
                    free.max(obstacle.max[axis] - body.min[axis])
                }
            },
        )
    }
}
