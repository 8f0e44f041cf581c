//! The kinds of block that a walker climbs, or is slowed by.

use glam::Vec3;
use loam_map::{Aabb, Block, BlockType, Face, Orientation};

use crate::footing::boxes_of;

/// A type that is climbable, or changes a walker's speed.
pub(crate) struct SpecialType {
    pub speed_scale: f32,
    /// Whether the block stops bodies anywhere. If not, it slows those who are in it.
    pub is_solid: bool,
    /// One for each orientation, if the type is climbable.
    ladders: Vec<Ladder>,
}

/// What is solid of a climbable block, such as a ladder's rungs.
#[derive(Clone, Copy)]
pub(crate) struct Ladder {
    /// How far that reaches in from the cell's sides, in cells.
    pub thickness: f32,
    /// Whether it is in the way through each of [`Face::SIDES`].
    pub closed: [bool; 4],
}

impl SpecialType {
    /// `None` for a type that is neither.
    pub fn of(kind: &BlockType) -> Option<Box<Self>> {
        let (is_climbable, speed_scale) = (kind.behavior.climbable, kind.behavior.speed_scale);
        (is_climbable || speed_scale != 1.0).then(|| {
            let turns = Orientation::all().filter(|_| is_climbable);
            Box::new(Self {
                speed_scale,
                is_solid: !boxes_of(kind, Orientation::UPRIGHT).is_empty(),
                ladders: turns.map(|turn| Ladder::of(&boxes_of(kind, turn))).collect(),
            })
        })
    }

    /// `block` as a ladder, if it is climbable.
    pub fn ladder(&self, block: Block) -> Option<Ladder> {
        self.ladders.get(usize::from(block.orientation().index())).copied()
    }
}

impl Ladder {
    fn of(boxes: &[Aabb]) -> Self {
        let middle = Aabb::new(Vec3::new(0.45, 0.0, 0.45), Vec3::new(0.55, 1.0, 0.55));
        let thickness = |it: &Aabb| {
            let depths = it.max.min(1.0 - it.min);
            depths.x.min(depths.z)
        };
        let is_closed = |side: Face| {
            let way = middle.hull(middle.shifted(side.normal().as_vec3()));
            boxes.iter().any(|it| it.overlaps(way))
        };
        Self {
            thickness: boxes.iter().map(thickness).fold(0.0, f32::max),
            closed: Face::SIDES.map(is_closed),
        }
    }
}
