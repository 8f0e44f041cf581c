//! What is round a body, and how far the body can move among it.

use glam::Vec3;
use smallvec::SmallVec;

use super::effects::is_special;
use super::{Body, Obstacles, SKIN};
use crate::{Aabb, Block, Cell, CellBox, Face, Map, Position};

/// The boxes near a body, relative to the cell of its position.
pub struct Nearby<'a, O> {
    map: &'a Map,
    others: &'a O,
    base: Cell,
    passes_open_doors: bool,
    /// The cells that were looked at, counted from `base`.
    steps: CellBox,
    pub solids: SmallVec<[Aabb; 8]>,
    pub unloaded: Vec<Aabb>,
    pub fluids: SmallVec<[Aabb; 4]>,
    /// Whether any of the blocks may have an effect on the body's motion.
    pub has_special: bool,
    /// Whether any of the solids is less than a cell, or more.
    pub has_shapes: bool,
}

impl<'a, O: Obstacles> Nearby<'a, O> {
    /// Gathers the boxes of the cells that `reach` touches.
    pub fn new(map: &'a Map, others: &'a O, body: &Body, reach: Aabb) -> Self {
        Self::gather(map, others, body.position.cell, body.passes_open_doors, reach)
    }

    fn gather(
        map: &'a Map,
        others: &'a O,
        base: Cell,
        passes_open_doors: bool,
        reach: Aabb,
    ) -> Self {
        let is_passed =
            |block: Block| passes_open_doors && map.table()[block].is_open_door() == Some(true);
        let steps = CellBox::new(reach.min.floor().as_ivec3(), reach.max.floor().as_ivec3());
        let mut found = Self {
            map,
            others,
            base,
            passes_open_doors,
            steps,
            solids: SmallVec::new(),
            unloaded: Vec::new(),
            fluids: SmallVec::new(),
            has_special: false,
            has_shapes: false,
        };
        let mut cursor = map.cursor();
        steps.cells().for_each(|step| match cursor.get_or_void(base.saturating_add(step)) {
            None => found.unloaded.push(Aabb::CELL.shifted(step.as_vec3())),
            Some(Block::AIR) => {}
            Some(block) => {
                found.has_special |= is_special(&map.table()[block].behavior);
                let place = |part: Aabb| part.shifted(step.as_vec3());
                match &map.table()[block] {
                    _ if is_passed(block) => {}
                    kind if kind.is_solid_cube() => found.solids.push(place(Aabb::CELL)),
                    _ => {
                        let shape = map.shape_at(base.saturating_add(step), block);
                        found.add_shape(shape.collision().map(place))
                    }
                }
                let fluid = map.table().holders().fluid_in(block);
                if fluid != Block::AIR {
                    found.fluids.extend(map.table().shape_of(fluid, |_| None).boxes().map(place));
                }
            }
        });
        if map.table().has_tall_blocks() {
            let y = steps.min().y - 1;
            for step in CellBox::new(steps.min().with_y(y), steps.max().with_y(y)).cells() {
                let cell = base.saturating_add(step);
                if let Some(block) =
                    cursor.get(cell).filter(|&it| map.table()[it].is_tall() && !is_passed(it))
                {
                    found.has_special |= is_special(&map.table()[block].behavior);
                    let boxes = map.shape_at(cell, block).collision();
                    found.add_shape(boxes.map(|part| part.shifted(step.as_vec3())));
                }
            }
        }
        found
    }

    fn add_shape(&mut self, parts: impl Iterator<Item = Aabb>) {
        let count = self.solids.len();
        self.solids.extend(parts);
        self.has_shapes |= self.solids.len() > count;
    }

    /// Gathers the boxes again, unless they already cover `reach`. A walker's whole step then takes
    /// one look.
    pub fn cover(&mut self, base: Cell, reach: Aabb) {
        let (low, high) = (self.steps.min().as_vec3(), (self.steps.max() + 1).as_vec3());
        if base != self.base || reach.min.cmplt(low).any() || reach.max.cmpge(high).any() {
            *self = Self::gather(self.map, self.others, base, self.passes_open_doors, reach);
        }
    }

    fn boxes(&self) -> impl Iterator<Item = &Aabb> {
        self.solids.iter().chain(&self.unloaded)
    }

    /// Whether `body` is inside a block, or in a cell that is not loaded.
    pub fn is_blocked(&self, body: Aabb) -> bool {
        self.boxes().any(|obstacle| obstacle.overlaps(body.grown(-SKIN)))
    }

    /// Whether `body` stands on something.
    pub fn supports(&self, body: Aabb) -> bool {
        self.touches(body, Face::Bottom)
    }

    /// Whether something is right against that side of `body`.
    pub fn touches(&self, body: Aabb, side: Face) -> bool {
        let probe = body.grown(-SKIN).shifted(side.normal().as_vec3() * 2.0 * SKIN);
        self.solids.iter().any(|solid| solid.overlaps(probe))
            || self.others.touches(self.feet(body), side)
    }

    /// How far `body` sinks to stand on something, if that is at most `depth`.
    pub fn drop_to_floor(&self, body: Aabb, depth: f32) -> Option<f32> {
        let fall = self.sweep(body, 1, -depth);
        self.supports(body.shifted(Vec3::Y * fall)).then_some(fall)
    }

    /// How much of the sideways `motion` leaves a floor at most `depth` below `body`.
    pub fn walk_to_edge(&self, body: Aabb, motion: Vec3, depth: f32) -> Vec3 {
        const HALVINGS: usize = 8;
        // A body that stops keeps this much of itself on the floor.
        const FOOTHOLD: f32 = 0.004;
        // And this much on anything but blocks, since Jolt rounds the edges of shapes.
        const ROUNDED_FOOTHOLD: f32 = 0.1;
        let mut walk = Vec3::ZERO;
        for axis in [0, 2] {
            let step = Vec3::AXES[axis] * motion[axis];
            let is_safe = |share: f32| {
                let end = body.shifted(walk + step * share);
                let further = |foothold: f32| end.shifted(step.normalize_or_zero() * foothold);
                let has_floor = |place| self.drop_to_floor(place, depth).is_some();
                let near = further(FOOTHOLD).grown(-SKIN);
                let column = near.hull(near.shifted(Vec3::NEG_Y * (depth + 2.0 * SKIN)));
                has_floor(end)
                    && (self.boxes().any(|it| it.overlaps(column))
                        || has_floor(further(ROUNDED_FOOTHOLD)))
            };
            let mut shares = [0.0, 1.0f32];
            if step == Vec3::ZERO || is_safe(1.0) {
                shares[0] = 1.0;
            } else {
                for _ in 0..HALVINGS {
                    let middle = shares[0].midpoint(shares[1]);
                    shares[usize::from(!is_safe(middle))] = middle;
                }
            }
            walk += step * shares[0];
        }
        walk
    }

    /// How much of the sideways part of `motion` can be made.
    pub fn walk(&self, body: Aabb, motion: Vec3) -> Vec3 {
        let x = self.sweep(body, 0, motion.x);
        Vec3::new(x, 0.0, self.sweep(body.shifted(Vec3::X * x), 2, motion.z))
    }

    /// As [`Self::walk`], rising by up to `height` first and settling afterwards. `None` if that ends
    /// on something too steep to stand on.
    pub fn walk_over(&self, body: Aabb, motion: Vec3, height: f32) -> Option<Vec3> {
        let rise = self.sweep(body, 1, height);
        let over = self.walk(body.shifted(Vec3::Y * rise), motion).with_y(rise);
        let step = over + Vec3::Y * self.sweep(body.shifted(over), 1, -rise);
        (step.y <= 0.0 || self.supports(body.shifted(step))).then_some(step)
    }

    /// How much of `distance` along `axis` is free.
    pub fn sweep(&self, body: Aabb, axis: usize, distance: f32) -> f32 {
        if distance == 0.0 {
            return 0.0;
        }
        let mut path = body.grown(-SKIN);
        if distance > 0.0 {
            (path.min[axis], path.max[axis]) = (path.max[axis], body.max[axis] + distance);
        } else {
            (path.min[axis], path.max[axis]) = (body.min[axis] + distance, path.min[axis]);
        }
        let free = self.boxes().filter(|it| it.overlaps(path)).fold(distance, |free, obstacle| {
            if distance > 0.0 {
                free.min(obstacle.min[axis] - body.max[axis])
            } else {
                free.max(obstacle.max[axis] - body.min[axis])
            }
        });
        self.others.sweep(self.feet(body), axis, free)
    }

    #[inline]
    fn feet(&self, body: Aabb) -> Position {
        Position { cell: self.base, offset: body.center().with_y(body.min.y) }
    }
}
