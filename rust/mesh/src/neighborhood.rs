//! A section's chunks with those around them, and sets of their cells.

use loam_light::{ChunkLight, LightMap};
use loam_map::{Block, BlockTable, Chunk, ChunkPos, ColumnPos, Face, LocalCell, Map, Mask};

use crate::{ChunkSet, SectionPos};

/// Cells along each side of a section with one cell of padding.
pub(crate) const PADDED: usize = 34;

/// A cell of the padded section, as X, Y and Z. The section's own cells are 1 to 32.
pub(crate) type Spot = [usize; 3];

/// A set of the padded section's cells: row `y * PADDED + z` holds bit `x`.
pub(crate) struct Rows(pub [u64; PADDED * PADDED]);

/// The 4 x 4 x 4 chunks that the padded section touches.
pub(crate) struct Neighborhood<'a> {
    pub table: &'a BlockTable,
    /// `None` where nothing is loaded. No face is drawn towards that.
    blocks: [Option<&'a Chunk>; 64],
    light: [Option<&'a ChunkLight>; 64],
    /// The slots of the chunks to be meshed.
    own: Vec<usize>,
}

impl<'a> Neighborhood<'a> {
    pub fn new(map: &'a Map, light: &'a LightMap, section: SectionPos, chunks: ChunkSet) -> Self {
        static SKY: (Chunk, ChunkLight) = (Chunk::AIR, ChunkLight::OPEN_SKY);
        let corner = section.0 * 2 - 1;
        let slot_of = |chunk: ChunkPos| slot((chunk.0 - corner).as_usizevec3().into());
        let own = chunks.chunks(section).map(slot_of).collect();
        let mut near = Self { table: map.table(), blocks: [None; 64], light: [None; 64], own };
        for index in 0..16 {
            let position = ColumnPos { x: corner.x + index % 4, z: corner.z + index / 4 };
            let Some(column) = map.column(position) else { continue };
            for chunk in (corner.y..corner.y + 4).map(|layer| position.chunk(layer)) {
                let slot = slot_of(chunk);
                (near.blocks[slot], near.light[slot]) = if chunk.layer() > column.layers().top {
                    (Some(&SKY.0), Some(&SKY.1))
                } else {
                    (column.chunk(chunk.layer()), light.chunk(chunk))
                };
            }
        }
        near
    }

    /// The palette entries of the chunks to be meshed, with repeats.
    pub fn own_blocks(&self) -> impl Iterator<Item = Block> {
        self.own.iter().filter_map(|&slot| self.blocks[slot]).flat_map(Chunk::palette).copied()
    }

    /// Air where nothing is loaded.
    #[inline]
    pub fn block(&self, spot: Spot) -> Block {
        let (slot, cell) = locate(spot);
        self.blocks[slot].map_or(Block::AIR, |chunk| chunk.get(cell))
    }

    /// The light of the chunk that holds `spot`, and where `spot` is in it.
    #[inline]
    pub fn light(&self, spot: Spot) -> (Option<&'a ChunkLight>, LocalCell) {
        let (slot, cell) = locate(spot);
        (self.light[slot], cell)
    }

    /// The opaque cubes, and what is not loaded.
    pub fn opaque_rows(&self) -> Rows {
        let mut rows = self.rows_where(|block| self.table[block].is_opaque_cube());
        for slot in (0..64).filter(|&slot| self.blocks[slot].is_none()) {
            rows.add(slot, &Mask::FULL);
        }
        rows
    }

    /// The cells whose block passes `test`, padding included.
    pub fn rows_where(&self, test: impl Fn(Block) -> bool) -> Rows {
        self.gather(0..64, test)
    }

    /// The cells to be meshed whose block passes `test`.
    pub fn own_rows_where(&self, test: impl Fn(Block) -> bool) -> Rows {
        self.gather(self.own.iter().copied(), test)
    }

    /// The cells to be meshed.
    pub fn own_rows(&self) -> Rows {
        self.own_rows_where(|_| true)
    }

    fn gather(&self, slots: impl Iterator<Item = usize>, test: impl Fn(Block) -> bool) -> Rows {
        let mut rows = Rows::EMPTY;
        for slot in slots {
            let Some(chunk) = self.blocks[slot] else { continue };
            if chunk.palette().iter().any(|&block| test(block)) {
                rows.add(slot, &chunk.mask_where(&test));
            }
        }
        rows
    }
}

impl Rows {
    pub const EMPTY: Self = Self([0; PADDED * PADDED]);

    #[inline]
    pub fn get(&self, [x, y, z]: Spot) -> bool {
        self.0[y * PADDED + z] >> x & 1 != 0
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, row| any | row) == 0
    }

    /// Its cells, X fastest, then Z, then Y.
    pub fn spots(&self) -> impl Iterator<Item = Spot> {
        let rows = self.0.iter().enumerate();
        rows.flat_map(|(row, &bits)| {
            loam_map::ones(bits).map(move |x| [x, row / PADDED, row % PADDED])
        })
    }

    /// Applies `rule` to each row and the same row of `other`.
    #[inline]
    pub fn combine(&mut self, other: &Self, rule: impl Fn(u64, u64) -> u64) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, &other)| *own = rule(*own, other));
    }

    /// The cells, which must be the section's own, whose neighbour across `face` is not in `cover`.
    #[inline]
    pub fn uncovered(&self, face: Face, cover: &Self) -> Self {
        const INNER: std::ops::Range<usize> = PADDED + 1..PADDED * (PADDED - 1) - 1;
        let normal = face.normal();
        let start = INNER.start.wrapping_add_signed((normal.y * PADDED as i32 + normal.z) as isize);
        let (left, right) = (u32::from(normal.x < 0), u32::from(normal.x > 0));
        let mut exposed = Self::EMPTY;
        let rows = self.0[INNER].iter().zip(&cover.0[start..]);
        for (exposed, (own, cover)) in exposed.0[INNER].iter_mut().zip(rows) {
            *exposed = own & !(cover << left >> right);
        }
        exposed
    }

    /// The cells that have another of the set right above them.
    pub fn covered_from_above(&self) -> Self {
        let mut covered = Self::EMPTY;
        for (covered, (own, above)) in
            covered.0.iter_mut().zip(self.0.iter().zip(&self.0[PADDED..]))
        {
            *covered = own & above;
        }
        covered
    }

    /// Adds the part of a chunk's `mask` that is within the padded section.
    fn add(&mut self, slot: usize, mask: &Mask) {
        // For each of the four chunks along an axis: its first cell that counts, where that
        // lands, and how many there are.
        const PARTS: [[usize; 3]; 4] = [[15, 0, 1], [0, 1, 16], [0, 17, 16], [0, 33, 1]];
        let [[x, to_x, width], [y, to_y, height], [z, to_z, depth]] =
            [slot % 4, slot / 16, slot / 4 % 4].map(|part| PARTS[part]);
        let keep = ((1u32 << width) - 1) as u16;
        for layer in 0..height {
            let from = &mask.0[(y + layer) * 16 + z..][..depth];
            let to = &mut self.0[(to_y + layer) * PADDED + to_z..][..depth];
            to.iter_mut()
                .zip(from)
                .for_each(|(to, from)| *to |= u64::from(from >> x & keep) << to_x);
        }
    }
}

/// The neighbour of `spot` across `face`.
#[inline]
pub(crate) fn beside(mut spot: Spot, face: Face) -> Spot {
    spot[face.axis()] =
        if face.is_positive() { spot[face.axis()] + 1 } else { spot[face.axis()] - 1 };
    spot
}

#[inline]
fn slot([x, y, z]: [usize; 3]) -> usize {
    (y * 16 + z * 4 + x) % 64
}

#[inline]
fn locate(spot: Spot) -> (usize, LocalCell) {
    let [x, y, z] = spot.map(|padded| padded + 15);
    (slot([x / 16, y / 16, z / 16]), LocalCell::new(x, y, z))
}
