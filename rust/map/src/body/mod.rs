//! A box that walks and slides on the voxels.

mod effects;
mod gait;
mod nearby;

use std::cell::LazyCell;

use glam::{BVec3, Vec3};

use crate::{Aabb, Block, Cell, CellBox, Face, Map, Position};
pub use effects::BlockEffects;
pub use gait::{Gait, Pace};
use nearby::Nearby;

/// Overlaps this shallow are rounding, not collisions.
const SKIN: f32 = 1e-3;
/// A move is made one axis at a time, in strides this long, so that it stays close to its line.
const MAX_STRIDE: f32 = 0.5;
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
    /// The deepest step that the body walks down without leaving the floor.
    pub snap_length: f32,
    /// Whether the body never walks off a drop that is more than a step.
    pub stops_at_edges: bool,
    /// Whether an open door never stops the body, as paths take it.
    pub passes_open_doors: bool,
}

/// What stops a body besides the blocks. The offset of `feet` may lie outside their cell.
pub trait Obstacles {
    /// How much of `distance` along `axis` is free.
    fn sweep(&self, feet: Position, axis: usize, distance: f32) -> f32;

    /// Whether something is right against that side of the body. Below it, only a floor counts.
    fn touches(&self, feet: Position, side: Face) -> bool;
}

/// No obstacles.
impl Obstacles for () {
    #[inline]
    fn sweep(&self, _: Position, _: usize, distance: f32) -> f32 {
        distance
    }

    #[inline]
    fn touches(&self, _: Position, _: Face) -> bool {
        false
    }
}

impl<T: Obstacles> Obstacles for Option<T> {
    fn sweep(&self, feet: Position, axis: usize, distance: f32) -> f32 {
        self.as_ref().map_or(distance, |it| it.sweep(feet, axis, distance))
    }

    fn touches(&self, feet: Position, side: Face) -> bool {
        self.as_ref().is_some_and(|it| it.touches(feet, side))
    }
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
    /// The axes along which the body was stopped: by a block, an edge, or cells that are not loaded.
    pub stopped: BVec3,
    /// Whether the body would have fallen further, had the cells been loaded.
    pub waits: bool,
    /// Whether a block near the body is climbable, slippery, bouncy, slow or fast.
    pub special: bool,
    /// Whether all that could stop the body is whole cubes, and all round it is loaded.
    pub among_cubes: bool,
}

impl Contacts {
    /// The contacts of a body that holds still until the cells round it are loaded.
    pub const WAITING: Self = Self { waits: true, stopped: BVec3::TRUE, ..Self::NONE };
    const NONE: Self = Self {
        floor: false,
        wall: false,
        ceiling: false,
        fluid: false,
        stopped: BVec3::FALSE,
        waits: false,
        special: false,
        among_cubes: false,
    };
}

impl Body {
    /// The longest side of a body.
    pub const MAX_SIZE: f32 = 16.0;
    /// The longest single move. A longer one is cut to this.
    pub const MAX_MOTION: f32 = 512.0;

    /// A body that neither snaps to the floor nor stops at edges.
    pub fn new(position: Position, size: Vec3, step_height: f32) -> Self {
        Self {
            position,
            size,
            step_height,
            snap_length: 0.0,
            stops_at_edges: false,
            passes_open_doors: false,
        }
    }

    /// Moves by the finite `motion`, sliding along what is in the way. It holds still where the
    /// map is not loaded, and first gets out of any block that it is inside.
    pub fn slide(&mut self, map: &Map, motion: Vec3) -> Contacts {
        self.slide_among(map, &(), motion)
    }

    /// As [`Self::slide`], with `others` in the way too.
    pub fn slide_among(&mut self, map: &Map, others: &impl Obstacles, motion: Vec3) -> Contacts {
        let limit = Vec3::splat(Self::MAX_MOTION);
        let motion = motion.clamp(-limit, limit);
        let strides = (motion.abs().max_element() / MAX_STRIDE).ceil().max(1.0);
        let mut around = Nearby::new(map, others, self, self.reach(motion / strides));
        if around.unloaded.iter().any(|cell| cell.overlaps(self.aabb().grown(-SKIN))) {
            return Contacts::WAITING;
        }
        if around.is_blocked(self.aabb()) && !self.escape(map) {
            return Contacts { waits: false, ..Contacts::WAITING };
        }
        let mut contacts = Contacts::NONE;
        for _ in 0..strides as u32 {
            let stride = Vec3::select(contacts.stopped, Vec3::ZERO, motion / strides);
            around.cover(self.position.cell, self.reach(stride));
            self.slide_stride(&around, stride, &mut contacts);
        }
        around.cover(self.position.cell, self.aabb().grown(2.0 * SKIN));
        contacts.special = around.has_special;
        contacts.among_cubes = !around.has_shapes && around.unloaded.is_empty();
        contacts.floor = motion.y <= 0.0 && around.supports(self.aabb());
        contacts.fluid = around.fluids.iter().any(|fluid| fluid.overlaps(self.aabb().grown(-SKIN)));
        let below = self.aabb().grown(-SKIN).shifted(Vec3::NEG_Y * 2.0 * SKIN);
        contacts.waits = motion.y < 0.0
            && !contacts.floor
            && around.unloaded.iter().any(|cell| cell.overlaps(below));
        contacts
    }

    /// Whether the body's middle and each of its sides stay well within their cells during the level
    /// `motion`. [Among cubes](Contacts::among_cubes), it then meets nothing new.
    #[inline]
    pub fn keeps_its_cells(&self, motion: Vec3) -> bool {
        // Above 0 a cast rounds down, and it is faster than `floor`.
        let cell = |at: f32| (at + Self::MAX_SIZE + Self::MAX_MOTION) as i32;
        [0, 2].into_iter().all(|axis| {
            let (start, half) = (self.position.offset[axis], self.size[axis] / 2.0);
            let (low, high) = (start + motion[axis].min(0.0), start + motion[axis].max(0.0));
            let stays = |side| cell(low + side - 3.0 * SKIN) == cell(high + side + 3.0 * SKIN);
            stays(-half) & stays(0.0) & stays(half)
        })
    }

    /// Sinks onto a floor that is within `snap_length`. Returns whether there is one.
    pub fn snap_to_floor(&mut self, map: &Map, others: &impl Obstacles) -> bool {
        let around = Nearby::new(map, others, self, self.reach(Vec3::ZERO));
        let fall = around.drop_to_floor(self.aabb(), self.snap_length);
        self.position = self.position.shifted(Vec3::Y * fall.unwrap_or(0.0));
        fall.is_some()
    }

    /// The block that bears the most of the body, if it stands on any.
    pub fn floor_block(&self, map: &Map) -> Option<Block> {
        let body = self.aabb().grown(-SKIN);
        let sole = Aabb::new(body.min - Vec3::Y * 2.0 * SKIN, body.max.with_y(body.min.y));
        // A fence reaches up from the cell below.
        let steps =
            CellBox::new(sole.min.floor().as_ivec3() - Cell::Y, sole.max.floor().as_ivec3());
        let bearers = steps.cells().filter_map(|step| {
            let block = map.get(self.position.cell + step)?;
            let parts = map
                .shape_at(self.position.cell + step, block)
                .collision()
                .map(|part| part.shifted(step.as_vec3()));
            let area: f32 = parts.filter_map(|it| it.intersection(sole)).map(Aabb::volume).sum();
            (area > 0.0).then_some((area, block))
        });
        bearers.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, block)| block)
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
        let lowered = start.shifted(motion - Vec3::Y * self.deepest_step());
        start.hull(raised).hull(start.shifted(motion)).hull(lowered).grown(2.0 * SKIN)
    }

    /// How far down the body looks for its next floor.
    fn deepest_step(&self) -> f32 {
        self.snap_length.max(if self.stops_at_edges { self.step_height } else { 0.0 })
    }

    fn slide_stride(
        &mut self,
        around: &Nearby<impl Obstacles>,
        motion: Vec3,
        contacts: &mut Contacts,
    ) {
        let start = self.aabb();
        let fall = around.sweep(start, 1, motion.y);
        let fallen = start.shifted(Vec3::Y * fall);
        let stands = LazyCell::new(|| motion.y <= 0.0 && around.supports(fallen));
        let mut walk = around.walk(fallen, motion);
        if walk != motion.with_y(0.0)
            && *stands
            && let Some(over) = around.walk_over(fallen, motion, self.step_height)
            && over.with_y(0.0).length_squared() > walk.length_squared()
        {
            walk = over;
        }
        if self.stops_at_edges && walk.y <= 0.0 && *stands {
            walk = around.walk(fallen, around.walk_to_edge(fallen, walk, self.deepest_step()));
        }
        if self.snap_length > 0.0 && walk != Vec3::ZERO && *stands {
            walk.y += around.drop_to_floor(fallen.shifted(walk), self.snap_length).unwrap_or(0.0);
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
        let around = Nearby::new(map, &(), self, start.grown(ESCAPE_REACH));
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
