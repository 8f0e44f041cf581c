//! Shapes that are stamped on the world, or drawn through it.

use glam::IVec3;
use serde::{Deserialize, Serialize};

use crate::{Block, BlockId, BlockTable, Cell, CellBox, Chunk, ChunkPos, Mask};

/// A shape, and what becomes of the cells in it. It spares indestructible blocks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Brush {
    /// The brush's form.
    pub shape: BrushShape,
    /// Cells from the brush's middle to its side. At 0 the brush is one cell.
    pub radius: u8,
    /// What the brush does to the cells in its shape.
    pub mode: BrushMode,
}

/// The form of a [`Brush`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BrushShape {
    /// The cells whose squared distance is at most the radius squared.
    Sphere,
    /// A cube.
    Box,
    /// An upright cylinder, as tall as it is wide.
    Cylinder,
}

/// What a [`Brush`] does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BrushMode {
    /// Puts the block everywhere. With air, it carves.
    Set(Block),
    /// Puts the block where there is no air.
    Paint(Block),
    /// Puts the block where there is air.
    Fill(Block),
    /// Puts the block where there is one of the listed types.
    Replace(Block, Vec<BlockId>),
    /// Rounds the ground off. It reads the cells round each, so only the host can work it out:
    /// see [`Patch::smoothing`](crate::Patch::smoothing).
    Smooth,
}

/// A brush, stamped at each cell of a straight line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stroke {
    /// The brush.
    pub brush: Brush,
    /// The line's first cell.
    pub from: Cell,
    /// The line's last cell, which may equal the first.
    pub to: Cell,
}

impl Brush {
    /// The largest radius.
    pub const MAX_RADIUS: u8 = 128;
    /// The most types that a brush replaces.
    pub const MAX_REPLACED: usize = 8192;

    /// The block that the brush puts down, unless it smooths.
    pub fn block(&self) -> Option<Block> {
        use BrushMode::*;
        match self.mode {
            Set(block) | Paint(block) | Fill(block) | Replace(block, _) => Some(block),
            Smooth => None,
        }
    }

    /// The types that the brush replaces. Empty unless its mode is to replace.
    pub fn replaced(&self) -> &[BlockId] {
        if let BrushMode::Replace(_, types) = &self.mode { types } else { &[] }
    }

    /// The cells of `chunk` that the brush would change if they were in its shape.
    pub(crate) fn targets(&self, chunk: &Chunk, table: &BlockTable) -> Mask {
        chunk.mask_where(|present| {
            !table[present].indestructible
                && match &self.mode {
                    BrushMode::Set(_) | BrushMode::Smooth => true,
                    BrushMode::Paint(_) => present != Block::AIR,
                    BrushMode::Fill(_) => present == Block::AIR,
                    BrushMode::Replace(_, types) => types.contains(&present.id()),
                }
        })
    }
}

impl BrushShape {
    /// The shape's cells in a chunk, round a `center` that is relative to that chunk.
    pub(crate) fn mask(self, center: IVec3, radius: u16) -> Mask {
        // Whole numbers this small are exact as floats, and so is the whole part of their roots.
        let squared = |value: i32| f64::from(value) * f64::from(value);
        let (whole, root) =
            (squared(radius.into()), |it: f64| (it >= 0.0).then(|| it.sqrt() as i32));
        let half_width = |y: i32, z: i32| match self {
            Self::Sphere => root(whole - squared(y) - squared(z)),
            Self::Cylinder => root(whole - squared(z)).filter(|_| squared(y) <= whole),
            Self::Box => (squared(y).max(squared(z)) <= whole).then_some(radius.into()),
        };
        Mask(std::array::from_fn(|row| {
            let (y, z) = (row as i32 >> 4, row as i32 & 15);
            half_width(y - center.y, z - center.z)
                .map_or(0, |half| Mask::span(center.x - half, center.x + half))
        }))
    }

    /// Whether the cell at `offset` from the centre is in the shape.
    fn holds(self, offset: IVec3, radius: u8) -> bool {
        let round = match self {
            Self::Sphere => offset,
            Self::Cylinder => offset.with_y(0),
            Self::Box => IVec3::ZERO,
        };
        let radius = i32::from(radius);
        offset.abs().max_element() <= radius && round.length_squared() <= radius * radius
    }
}

impl Stroke {
    /// The most cells from one end of a stroke to the other, along any axis.
    pub const MAX_LENGTH: u32 = 1024;

    /// The box that holds all that the stroke may change.
    pub fn cells(&self) -> CellBox {
        CellBox::new(self.from, self.to).grown(self.brush.radius.into())
    }

    pub(crate) fn is_within_limits(&self) -> bool {
        self.brush.radius <= Brush::MAX_RADIUS
            && self.brush.replaced().len() <= Brush::MAX_REPLACED
            && self.from.chebyshev_distance(self.to) <= Self::MAX_LENGTH
    }

    /// The stroke's cells in the chunk at `position`.
    pub(crate) fn mask(&self, position: ChunkPos) -> Mask {
        let Brush { shape, radius, .. } = self.brush;
        let centers = || self.line().map(|cell| cell - position.origin());
        let nearest = |center: IVec3| center.clamp(IVec3::ZERO, IVec3::splat(15)) - center;
        let furthest = |center: IVec3| center.abs().max((center - 15).abs());
        if centers().any(|center| shape.holds(furthest(center), radius)) {
            return Mask::FULL;
        }
        let mut cells = Mask::EMPTY;
        for center in centers().filter(|&center| shape.holds(nearest(center), radius)) {
            cells |= &shape.mask(center, radius.into());
        }
        cells
    }

    /// The cells of the stroke's line, which are the same whichever way it is drawn.
    fn line(&self) -> impl Iterator<Item = Cell> {
        let (from, way) = (self.from, self.to - self.from);
        let length = way.abs().max_element();
        let twice = IVec3::splat(2 * length.max(1));
        (0..=length).map(move |index| from + (way * index * 2 + length).div_euclid(twice))
    }
}
