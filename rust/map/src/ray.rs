//! Rays that follow block shapes.

use glam::{DVec3, IVec3};

use crate::{Aabb, Block, Cell, Map, Position, Shape};

/// A ray through a map.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    /// Where the ray starts.
    pub origin: Position,
    /// The ray's direction, finite and not zero. Distances are counted in lengths of it.
    pub direction: DVec3,
    /// How far the ray goes.
    pub distance: f64,
    /// Which blocks stop the ray.
    pub targets: RayTargets,
}

/// Which blocks a ray hits. It passes through the others.
#[derive(Clone, Copy, Debug)]
pub struct RayTargets {
    /// Blocks that stop bodies.
    pub solid: bool,
    /// Plants, torches and the like.
    pub passable: bool,
    /// Fluids, up to their level.
    pub fluid: bool,
}

impl RayTargets {
    /// Only what stops bodies.
    pub const SOLID: Self = Self { solid: true, passable: false, fluid: false };
}

/// Where a ray met a block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The block's cell.
    pub cell: Cell,
    /// The block.
    pub block: Block,
    /// The normal of the face that was hit. Zero if the ray began inside the block.
    pub normal: IVec3,
    /// The cell in front of that face. If the ray began inside the block, it is the cell in front of
    /// the face that lies behind the ray.
    pub previous_cell: Cell,
    /// How far the hit is from the ray's origin.
    pub distance: f64,
}

impl Ray {
    /// The first hit. `None` on a miss, or on reaching a cell that is not loaded.
    pub fn cast(&self, map: &Map) -> Option<Hit> {
        let world = map.bounds().cells().shifted(-self.origin.cell);
        let (start, _, end) =
            self.crossing(world.min().as_dvec3(), (world.max() + 1).as_dvec3())?;
        let end = end.min(self.distance);

        // The walk is relative to the origin's cell, so it is as exact far out as near zero.
        let offset = self.origin.offset.as_dvec3();
        let entry = (offset + self.direction * start.max(0.0)).floor().as_ivec3();
        let mut step = entry.clamp(world.min(), world.max());
        let forwards = self.direction.cmpge(DVec3::ZERO);
        let sign = IVec3::select(forwards, IVec3::ONE, IVec3::NEG_ONE);
        let stride = self.direction.abs().recip();
        let to_border = (step.as_dvec3() + DVec3::from(forwards) - offset).abs();
        let mut next = DVec3::select(stride.is_finite_mask(), to_border * stride, DVec3::INFINITY);

        let mut cursor = map.cursor();
        loop {
            let block = cursor.get(self.origin.cell + step)?;
            if block != Block::AIR
                && let Some(hit) = self.nearest_in(step, block, map)
            {
                return (hit.distance <= self.distance).then_some(hit);
            }
            let axis = next.min_position();
            if next[axis] > end {
                return None;
            }
            step[axis] += sign[axis];
            next[axis] += stride[axis];
        }
    }

    /// The hit on `block`, or on the fluid that it holds.
    fn nearest_in(&self, step: IVec3, block: Block, map: &Map) -> Option<Hit> {
        let (own, fluid) = (self.hit_in(step, block, map), map.table().holders().fluid_in(block));
        if !self.targets.fluid || fluid == Block::AIR || fluid == block {
            return own;
        }
        let hits = own.into_iter().chain(self.hit_in(step, fluid, map));
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    fn hit_in(&self, step: IVec3, block: Block, map: &Map) -> Option<Hit> {
        let block_type = &map.table()[block];
        let is_target = match (block_type.is_fluid(), block_type.stops_bodies()) {
            (true, _) => self.targets.fluid,
            (_, true) => self.targets.solid,
            _ => self.targets.passable,
        };
        if !is_target {
            return None;
        }
        let corner = step.as_dvec3();
        let cross =
            |part: Aabb| self.crossing(corner + part.min.as_dvec3(), corner + part.max.as_dvec3());
        let (entry, axis, _) = if block_type.shape == Shape::Cube && block_type.parts.is_empty() {
            cross(Aabb::CELL)?
        } else {
            let boxes = map.shape_at(self.origin.cell + step, block).boxes();
            boxes.filter_map(cross).min_by(|a, b| a.0.total_cmp(&b.0))?
        };
        let mut outwards = IVec3::ZERO;
        outwards[axis] = if self.direction[axis] > 0.0 { -1 } else { 1 };
        let (cell, normal) = (self.origin.cell + step, outwards * i32::from(entry >= 0.0));
        Some(Hit { cell, block, normal, previous_cell: cell + outwards, distance: entry.max(0.0) })
    }

    /// When the ray's line enters a box, across which axis, and when it leaves. `None` if the box
    /// is missed or behind.
    fn crossing(&self, min: DVec3, max: DVec3) -> Option<(f64, usize, f64)> {
        let offset = self.origin.offset.as_dvec3();
        let (mut entry, mut entry_axis, mut exit) = (f64::NEG_INFINITY, 0, f64::INFINITY);
        for axis in 0..3 {
            let (low, high) = (min[axis] - offset[axis], max[axis] - offset[axis]);
            let speed = self.direction[axis];
            if speed == 0.0 {
                if low > 0.0 || high <= 0.0 {
                    return None;
                }
                continue;
            }
            let (near, far) = if speed > 0.0 { (low, high) } else { (high, low) };
            if near / speed > entry {
                (entry, entry_axis) = (near / speed, axis);
            }
            exit = exit.min(far / speed);
        }
        // The slack keeps a ray through an edge from slipping between the cells that share it.
        (entry <= exit + 1e-9 && exit > 0.0).then_some((entry, entry_axis, exit))
    }
}
