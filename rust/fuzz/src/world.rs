//! The block types, chunks and edits that samples are made of, and what a sound chunk is.

use std::sync::{Arc, LazyLock};

use loam_map::{
    Block, BlockTable, Brush, BrushMode, BrushShape, Cell, CellBox, Chunk, Edit, LocalCell, Mask,
    Orientation, Patch, PatchCause, Piece, Pillar, Stroke, Tile, WorldBounds, starter,
};

pub static TABLE: LazyLock<Arc<BlockTable>> = LazyLock::new(|| Arc::new(starter::table()));

pub fn block(name: &str) -> Block {
    TABLE.block(name).expect("it is a starter block")
}

/// A uniform chunk, one of a single plane, and one of several planes with data.
pub fn chunks() -> Vec<Chunk> {
    let mut plain = Chunk::AIR;
    plain.set(LocalCell::new(1, 2, 3), block("stone"));
    let mut varied = plain.clone();
    for (index, name) in ["water", "torch", "dirt"].into_iter().enumerate() {
        varied.set(LocalCell::new(index, index * 3, 15), block(name));
    }
    varied.set_data(LocalCell::new(1, 2, 3), &b"data"[..].into());
    vec![Chunk::uniform(block("stone")), plain, varied]
}

/// A patch over two chunks, one of which it leaves alone.
pub fn patch() -> Patch {
    let cells = CellBox::new(Cell::NEG_X, Cell::splat(3));
    Patch::new(PatchCause::Paste, cells, |position| {
        Piece::cut(&chunks()[1], Mask::of_box(position, cells)).filter(|_| position.0.x == 0)
    })
}

/// A tile of a shore.
pub fn tile() -> Tile {
    Tile::from_fn(|x, z, runs| {
        let mut pillar = Pillar::new(WorldBounds::default());
        pillar.fill_below(0, block("water").id());
        pillar.fill_below((x + z) as i32 / 8 - 4, block("stone").id());
        runs.extend(pillar.runs().iter().filter(|_| z < 2));
    })
}

/// An edit of each kind near the origin. The last is of block data, which only a host may write.
pub fn edits() -> [Edit; 9] {
    let cell = Cell::new(1, 2, 3);
    let stroke = |mode| {
        let brush = Brush { shape: BrushShape::Cylinder, radius: 2, mode };
        Edit::Stroke(Arc::new(Stroke { brush, from: Cell::ZERO, to: cell }))
    };
    [
        Edit::Box { cells: CellBox::new(Cell::splat(-2), cell), block: block("dirt") },
        Edit::Sphere { center: cell, radius: 3, block: Block::AIR },
        Edit::Block { cell, block: block("water") },
        Edit::Level { cell, level: 5 },
        Edit::of_state(cell, "lit", "true"),
        stroke(BrushMode::Replace(block("torch"), vec![block("water").id()])),
        stroke(BrushMode::Smooth),
        Edit::Paste { volume: Arc::new(patch()), at: cell, turn: Orientation::YAWS[1] },
        Edit::Data { cell, data: b"data"[..].into() },
    ]
}

/// Requires that every cell holds exactly one block of `table`, and that the chunk can be stored.
pub fn assert_sound(chunk: &Chunk, table: &BlockTable) {
    assert!(chunk.palette().iter().all(|&block| table.is_valid(block)));
    let mut covered = Mask::EMPTY;
    (0..chunk.palette().len()).for_each(|entry| covered |= &chunk.mask_of_entry(entry));
    assert!(covered.is_full(), "a cell has no block");

    let mut bytes = Vec::new();
    chunk.write(&mut bytes, |block| block);
    let mut rest = &bytes[..];
    assert_eq!(Chunk::read(&mut rest, Some).as_ref(), Some(chunk));
    assert!(rest.is_empty());
}
