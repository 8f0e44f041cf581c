//! Where the world is no longer as its generator makes it, and since when.

use loam_map::{CHUNK_SIZE, Cell, ColumnPos, PillarSet, Tile, TilePos};
use rustc_hash::FxHashMap;

/// Counts the steps in which anything changed. The default is before any change at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

/// For each square of the world, from one column up to the coarsest tile, its last change. So it
/// grows with the land that was edited, and not with the edits.
pub(crate) struct ChangeLog {
    changed_at: FxHashMap<Square, Moment>,
    now: Moment,
}

/// A square of the world: its width, and its X and Z counted in that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Square(i32, i32, i32);

impl Moment {
    /// When the world was opened. All changes in its save count as made then.
    pub const OPENING: Self = Self(1);
}

impl ChangeLog {
    pub fn new() -> Self {
        Self { changed_at: FxHashMap::default(), now: Moment::OPENING }
    }

    pub fn now(&self) -> Moment {
        self.now
    }

    /// Notes that `columns` have just changed, and gives the tiles over them.
    pub fn note_edited(&mut self, columns: impl IntoIterator<Item = ColumnPos>) -> Vec<TilePos> {
        let (next, mut tiles) = (Moment(self.now.0 + 1), Vec::new());
        for cell in columns.into_iter().map(|column| column.chunk(0).origin()) {
            self.now = next;
            let is_news = |&square: &Square| self.changed_at.insert(square, next) != Some(next);
            let depths = Square::over(cell).take_while(is_news).filter_map(Square::depth);
            tiles.extend(depths.map(|depth| TilePos::of(cell, depth)));
        }
        tiles
    }

    /// Notes that the save has changes in `columns`.
    pub fn note_saved(&mut self, columns: &[ColumnPos]) {
        for square in columns.iter().flat_map(|column| Square::over(column.chunk(0).origin())) {
            self.changed_at.entry(square).or_insert(Moment::OPENING);
        }
    }

    /// When anything under the tile at `position` last changed.
    pub fn last_change(&self, position: TilePos) -> Moment {
        self.of(Square::round(position.corner(0, 0), position.width()))
    }

    /// The pillars of the tile at `position` that have changed since `then`.
    pub fn pillars_since(&self, position: TilePos, then: Moment) -> PillarSet {
        let width = position.step().max(CHUNK_SIZE);
        PillarSet::from_fn(|x, z| self.of(Square::round(position.corner(x, z), width)) > then)
    }

    /// The columns of the tile at `position` that have changed since `then`.
    pub fn columns_since(
        &self,
        position: TilePos,
        then: Moment,
    ) -> impl Iterator<Item = ColumnPos> {
        let last_change = |at: &ColumnPos| self.of(Square::round(at.chunk(0).origin(), CHUNK_SIZE));
        position.cells().columns().filter(move |column| last_change(column) > then)
    }

    fn of(&self, square: Square) -> Moment {
        self.changed_at.get(&square).copied().unwrap_or_default()
    }
}

impl Square {
    fn round(cell: Cell, width: i32) -> Self {
        Self(width, cell.x.div_euclid(width), cell.z.div_euclid(width))
    }

    /// The squares over `cell`, the smallest first.
    fn over(cell: Cell) -> impl Iterator<Item = Self> {
        let widest = TilePos::of(cell, TilePos::MAX_DEPTH).width();
        (CHUNK_SIZE.ilog2()..=widest.ilog2()).map(move |power| Self::round(cell, 1 << power))
    }

    /// The depth of the tile that this square is, if it is one.
    fn depth(self) -> Option<u8> {
        (self.0 as usize / Tile::SIDE).checked_ilog2().map(|depth| depth as u8).filter(|&it| it > 0)
    }
}
