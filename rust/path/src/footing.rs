//! What each kind of block is to a walker.

use glam::Vec3;
use loam_map::{Aabb, Block, BlockId, BlockTable, BlockType, CellShape, Face, Orientation, Sides};

use crate::special::SpecialType;

/// A fluid above this level has to be swum.
const WADING_LEVEL: u8 = 7;

/// What each type of a block table is to a walker.
pub struct Footings {
    types: Vec<TypeFooting>,
    specials: Vec<Option<Box<SpecialType>>>,
    /// Whether any block reaches into the cell above it.
    pub(crate) has_tall_blocks: bool,
}

enum TypeFooting {
    Free,
    Fluid,
    Hazard,
    /// An obstacle, with a profile for each orientation or one for all, and whether a walker can open it.
    Solid(Vec<HeightProfile>, bool),
}

pub(crate) enum Footing {
    Free,
    Deep,
    /// Free, and holds up an agent that climbs.
    Climbable,
    Hazard,
    Door(HeightProfile),
    Solid(HeightProfile),
}

/// A shape as heights above its cell's floor, in sixteenths. It is taken to be as wide as the cell.
#[derive(Clone, Copy)]
pub(crate) struct HeightProfile {
    pub bottom: u8,
    pub top: u8,
    /// The height of the edge along each of [`Face::SIDES`]. Stairs have a low one.
    pub edges: [u8; 4],
    /// Whether the shape's top is under a walker who stands in the middle of the cell.
    pub is_floor: bool,
}

impl Footings {
    /// The footings of the types that `table` has now.
    pub fn new(table: &BlockTable) -> Self {
        let kind_of = |kind: &BlockType| match kind {
            _ if kind.behavior.hazard => TypeFooting::Hazard,
            _ if kind.is_fluid()
                || kind.is_open_door() == Some(true)
                || boxes_of(kind, Orientation::UPRIGHT).is_empty() =>
            {
                if kind.fluid_held().is_empty() { TypeFooting::Free } else { TypeFooting::Fluid }
            }
            _ => {
                let count = if kind.is_solid_cube() { 1 } else { Orientation::COUNT };
                let turns = Orientation::all().take(count.into());
                let profiles: Vec<_> = turns.map(|turn| HeightProfile::of(kind, turn)).collect();
                let opened = kind.behavior.opens_into.as_ref().and_then(|name| table.block(name));
                // A trapdoor is a floor, and no walker opens that under its own feet.
                let stands = profiles[0].top.saturating_sub(profiles[0].bottom) > 8;
                let is_door = kind.is_open_door().is_some() && stands;
                TypeFooting::Solid(
                    profiles,
                    is_door || opened.is_some_and(|it| !table[it].stops_bodies()),
                )
            }
        };
        Self {
            types: table.types().iter().map(kind_of).collect(),
            specials: table.types().iter().map(SpecialType::of).collect(),
            has_tall_blocks: table.has_tall_blocks(),
        }
    }

    /// Whether `block` is a closed door.
    pub fn is_door(&self, block: Block) -> bool {
        matches!(self.of(block), Footing::Door(_))
    }

    /// Whether `block` is a fluid that is too deep to wade.
    pub fn is_deep(&self, block: Block) -> bool {
        matches!(self.of(block), Footing::Deep)
    }

    #[inline]
    pub(crate) fn special(&self, block: Block) -> Option<&SpecialType> {
        self.specials.get(block.id().index())?.as_deref()
    }

    #[inline]
    pub(crate) fn of(&self, block: Block) -> Footing {
        match self.types.get(block.id().index()) {
            Some(TypeFooting::Fluid) if block.level() > WADING_LEVEL => Footing::Deep,
            Some(TypeFooting::Free | TypeFooting::Fluid) => Footing::Free,
            Some(TypeFooting::Solid(profiles, is_door)) => {
                let profile =
                    *profiles.get(usize::from(block.orientation().index())).unwrap_or(&profiles[0]);
                if *is_door { Footing::Door(profile) } else { Footing::Solid(profile) }
            }
            Some(TypeFooting::Hazard) | None => Footing::Hazard,
        }
    }
}

impl HeightProfile {
    fn of(kind: &BlockType, turn: Orientation) -> Self {
        let boxes = boxes_of(kind, turn);
        let top_within = |place: Aabb| {
            let tops = boxes
                .iter()
                .filter(|it| it.overlaps(place))
                .map(|it| (it.max.y * 16.0 - 0.01).ceil() as u8);
            tops.max().unwrap_or(0)
        };
        let edge = |side: Face| top_within(Aabb::CELL.shifted(side.normal().as_vec3() * 0.75));
        let top = top_within(Aabb::CELL);
        Self {
            bottom: boxes.iter().map(|it| (it.min.y * 16.0) as u8).min().unwrap_or(0),
            top,
            edges: Face::SIDES.map(edge),
            is_floor: top_within(Aabb::new(Vec3::new(0.45, 0.0, 0.45), Vec3::new(0.55, 1.0, 0.55)))
                == top,
        }
    }
}

/// What stops a walker in a block of that `kind`, with no connections or with all.
pub(crate) fn boxes_of(kind: &BlockType, turn: Orientation) -> Vec<Aabb> {
    let shape = |sides| CellShape::new(kind, Block::new(BlockId::AIR, turn, 0), sides);
    [Sides::default(), Sides::ALL].into_iter().flat_map(|sides| shape(sides).collision()).collect()
}
