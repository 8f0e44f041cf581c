//! The parts of a world that someone wants loaded.

use glam::IVec2;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{CHUNK_SIZE, Cell, CellBox, ChunkPos, ColumnPos, Layers, Region, WorldBounds};

/// Some chunks: a box, or an upright cylinder round a viewer, and a margin round either.
///
/// A cylinder rather than a ball, so that walking loads each column once and not bit by bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    /// The box, or the viewer's chunk. It is counted in chunks, as are `radius` and `margin`.
    core: CellBox,
    radius: u8,
    /// How many chunks are added all round. Unlike the radius the margin is square, so it holds all
    /// 26 neighbours of every chunk within.
    margin: u8,
}

impl Area {
    /// The furthest a viewer sees in full detail, in cells.
    pub const MAX_DISTANCE: u32 = 1024;
    /// The most columns in one area, margin aside: 2,048 x 2,048 cells.
    pub const MAX_COLUMNS: u64 = 129 * 129;

    /// The chunks within about `distance` cells of `cell`, across and up and down.
    pub fn around(cell: Cell, distance: u32) -> Self {
        let radius = distance.min(Self::MAX_DISTANCE).div_ceil(CHUNK_SIZE as u32) as u8;
        Self { core: CellBox::of(ChunkPos::of(cell).0), radius, margin: 0 }
    }

    /// The chunks that `cells` touches.
    pub fn covering(cells: CellBox) -> Self {
        let core = CellBox::new(ChunkPos::of(cells.min()).0, ChunkPos::of(cells.max()).0);
        Self { core, radius: 0, margin: 0 }
    }

    /// The area with the neighbours of all its chunks.
    pub fn with_neighbors(self) -> Self {
        Self { margin: self.margin.saturating_add(1), ..self }
    }

    /// What must be loaded to mesh the area: a mesh needs the light round it, and light the blocks
    /// round that.
    pub fn loaded_to_mesh(self) -> Self {
        self.with_neighbors().with_neighbors()
    }

    /// The area without its margin, and reaching at most `distance` cells from its viewer.
    pub fn trimmed(self, distance: u32) -> Self {
        let radius = self.radius.min(Self::around(Cell::ZERO, distance).radius);
        Self { radius, margin: 0, ..self }
    }

    /// How far the area reaches from its viewer, in chunks. For a box it is 0.
    pub fn radius(self) -> u8 {
        self.radius
    }

    /// The lowest cell of the viewer's chunk, or of the box.
    pub fn origin(self) -> Cell {
        ChunkPos(self.core.min()).origin()
    }

    /// Whether the area is within the limits. Check this before using one from a peer.
    pub fn is_valid(self) -> bool {
        let chunks = CellBox::new(ChunkPos::of(Cell::MIN).0, ChunkPos::of(Cell::MAX).0);
        self.core.intersection(chunks) == Some(self.core)
            && self.margin <= 2
            && Self { margin: 0, ..self }.column_bound() <= Self::MAX_COLUMNS
    }

    /// An upper bound on the number of the area's columns.
    pub fn column_bound(self) -> u64 {
        let size = self.chunk_box().size();
        size.x as u64 * size.z as u64
    }

    /// The area's layers within the world.
    pub fn layers(self, bounds: WorldBounds) -> Layers {
        let chunks = self.chunk_box();
        Layers { bottom: chunks.min().y, top: chunks.max().y }.intersection(bounds.layers())
    }

    /// Whether the area has chunks of the column at `position`, in a world tall enough.
    pub fn has_column(self, position: ColumnPos) -> bool {
        let beyond = (self.gap_to(position) - i32::from(self.margin)).max(IVec2::ZERO);
        let radius = i64::from(self.radius);
        // Half a chunk more than the radius, which rounds the rim off.
        beyond.as_i64vec2().length_squared() <= radius * radius + radius
    }

    /// The area's columns within the world, nearest to its middle first.
    pub fn columns(self, bounds: WorldBounds) -> Vec<ColumnPos> {
        let (min, max) = (self.chunk_box().min(), self.chunk_box().max());
        let twice_middle = IVec2::new(min.x + max.x, min.z + max.z);
        // As plain numbers they sort several times as fast, and this is done at each chunk's border.
        let key = |at: ColumnPos| {
            let distance = (IVec2::new(at.x, at.z) * 2 - twice_middle).length_squared();
            (distance as u64) << 32 | ((at.z - min.z) as u64) << 16 | (at.x - min.x) as u64
        };
        let mut keys: Vec<u64> = self.unordered_columns(bounds).map(key).collect();
        keys.sort_unstable();
        let offset = |bits: u64| i32::from(bits as u16);
        keys.iter()
            .map(|&key| ColumnPos { x: min.x + offset(key), z: min.z + offset(key >> 16) })
            .collect()
    }

    /// The area's columns within the world, row by row.
    pub fn unordered_columns(self, bounds: WorldBounds) -> impl Iterator<Item = ColumnPos> {
        let (min, max) = (self.chunk_box().min(), self.chunk_box().max());
        let has_layers = !self.layers(bounds).is_empty();
        (min.z..=max.z)
            .flat_map(move |z| (min.x..=max.x).map(move |x| ColumnPos { x, z }))
            .filter(move |&at| has_layers && self.has_column(at) && bounds.has_column(at))
    }

    /// The columns of all `areas`, each once, with a run of layers that holds all that is wanted
    /// of it. The areas take turns, so that a small one never waits behind a large one.
    pub fn merge(areas: &[Self], bounds: WorldBounds) -> Vec<(ColumnPos, Layers)> {
        if let [area] = areas {
            let layers = area.layers(bounds);
            return area.columns(bounds).into_iter().map(|position| (position, layers)).collect();
        }
        let mut merged = FxHashMap::<ColumnPos, (usize, Layers)>::default();
        for area in areas {
            let layers = area.layers(bounds);
            for (rank, position) in area.columns(bounds).into_iter().enumerate() {
                let entry = merged.entry(position).or_insert((rank, layers));
                *entry = (entry.0.min(rank), entry.1.hull(layers));
            }
        }
        let mut merged: Vec<_> = merged.into_iter().collect();
        merged.sort_unstable_by_key(|&(position, (rank, _))| (rank, position));
        merged.into_iter().map(|(position, (_, layers))| (position, layers)).collect()
    }

    /// The regions under the box round the area.
    pub fn regions(self) -> impl Iterator<Item = Region> {
        let corner = |chunk: Cell| chunk.saturating_mul(Cell::splat(CHUNK_SIZE));
        Region::over(CellBox::new(corner(self.chunk_box().min()), corner(self.chunk_box().max())))
    }

    fn chunk_box(self) -> CellBox {
        self.core.grown(u16::from(self.radius) + u16::from(self.margin))
    }

    fn gap_to(self, position: ColumnPos) -> IVec2 {
        let chunk = position.chunk(0).0;
        let gap = (chunk - chunk.clamp(self.core.min(), self.core.max())).abs();
        IVec2::new(gap.x, gap.z)
    }
}
