//! A patch as bytes, ready to be compressed. Saves hold a piece in this form, so that must never
//! change: its 256 rows of cells as little-endian u16s, and then its [chunk](Chunk::write).

use crate::chunk_bytes::take;
use crate::edit::MAX_EDIT_CHUNKS;
use crate::{Block, Cell, CellBox, Chunk, Mask, Patch, PatchCause, Piece, WorldBounds};

const CAUSES: [PatchCause; 5] = [
    PatchCause::Paste,
    PatchCause::Smooth,
    PatchCause::Undo,
    PatchCause::Redo,
    PatchCause::Simulation,
];

impl Piece {
    /// Appends the piece to `bytes`, with each block as `translate` gives it.
    pub fn write(&self, bytes: &mut Vec<u8>, translate: impl Fn(Block) -> Block) {
        bytes.extend(self.cells.0.iter().flat_map(|row| row.to_le_bytes()));
        self.blocks.write(bytes, translate);
    }

    /// Takes a piece off the front of `rest`, as [`Chunk::read`] does a chunk.
    pub fn read(rest: &mut &[u8], translate: impl Fn(Block) -> Option<Block>) -> Option<Self> {
        let rows: [u8; 512] = take(rest)?;
        let cells = Mask(std::array::from_fn(|row| u16::from_le_bytes(rows.as_chunks().0[row])));
        Some(Self { cells, blocks: Chunk::read(rest, translate)? })
    }
}

impl Patch {
    /// The patch as bytes: its cause and its box, and then for each chunk a 0, or a 1 and a piece.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![self.cause() as u8];
        let corners = [self.cells().min(), self.cells().max()].map(|corner| corner.to_array());
        bytes.extend(corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()));
        for piece in self.cells().chunks().map(|position| self.piece(position)) {
            bytes.push(piece.is_some().into());
            if let Some(piece) = piece {
                piece.write(&mut bytes, |block| block);
            }
        }
        bytes
    }

    /// Reads what [`Self::to_bytes`] wrote, from anyone. The blocks are not checked against any
    /// table.
    pub fn from_bytes(mut rest: &[u8]) -> Option<Self> {
        let &cause = CAUSES.get(usize::from(*rest.split_off_first()?))?;
        let mut number = || {
            let is_near = |number: &i32| number.unsigned_abs() <= 2 * WorldBounds::REACH as u32;
            take(&mut rest).map(i32::from_le_bytes).filter(is_near)
        };
        let mut corner = || Some(Cell::new(number()?, number()?, number()?));
        let cells = CellBox::new(corner()?, corner()?);
        if cells.chunk_count() > MAX_EDIT_CHUNKS {
            return None;
        }
        let read = |position| match rest.split_off_first()? {
            0 => Some(None),
            _ => Piece::read(&mut rest, Some).map(|mut piece| {
                piece.cells &= &Mask::of_box(position, cells);
                Some(Box::new(piece))
            }),
        };
        let mut pieces = cells.chunks().map(read).collect::<Option<Vec<_>>>()?.into_iter();
        rest.is_empty().then(|| Self::new(cause, cells, |_| pieces.next()?.map(|piece| *piece)))
    }
}
