//! Structures in the far view.

use loam_map::{BlockId, Cell, Matter, Pillar, Run, Tile, TilePos};

use super::{PlacedPiece, Structures, flat};
use crate::decoration::TREE_REACH;
use crate::{Generator, Placement};

/// Past this many cells a pillar, a house is less than one.
const MAX_STEP: i32 = 8;

impl Structures {
    /// The pieces on `land` and over it that are large enough to show at `position`, or to keep trees out of it.
    pub(crate) fn seen_at(&self, land: &dyn Generator, position: TilePos) -> Vec<PlacedPiece<'_>> {
        let mut pieces = Vec::new();
        for kind in &self.kinds {
            let width = kind
                .pieces
                .iter()
                .map(|it| it.settings.volume.size().with_y(0).max_element())
                .max();
            if kind.settings.layout.placement != Placement::Buried
                && position.step() <= width.unwrap_or(0).min(MAX_STEP)
            {
                // The land's own columns tell of any failure.
                _ = kind.place(land, position.cells().grown(2 * TREE_REACH), &mut pieces);
            }
        }
        pieces
    }

    /// `tile` with those `pieces` in it.
    pub(crate) fn show(&self, pieces: &[PlacedPiece], position: TilePos, tile: Tile) -> Tile {
        if pieces.is_empty() {
            return tile;
        }
        tile.renewed(|x, z| {
            let site = position.corner(x, z).with_y(0) + Cell::new(1, 0, 1) * (position.step() / 2);
            let over = pieces.iter().filter(|piece| flat(piece.cells()).contains(site));
            over.fold(None, |pillar: Option<Pillar>, piece| {
                let runs = pillar.as_ref().map_or(tile.pillar(x, z), Pillar::runs);
                Some(self.with_piece(runs, piece, site).simplified(0, &self.table))
            })
        })
    }

    /// The pillar of `runs` at `site`, with `piece` in it.
    fn with_piece(&self, runs: &[Run], piece: &PlacedPiece, site: Cell) -> Pillar {
        let ground = runs.first().map_or(piece.corner.y, |run| run.top.into());
        let (own, floor) = ((site - piece.corner).with_y(0), piece.floor_at(|| ground));
        let old_at = |y: i32| {
            runs.iter().rfind(|run| i32::from(run.top) > y).map_or(BlockId::AIR, |run| run.block)
        };
        let mut pillar = Pillar::new(self.bounds);
        runs.iter().for_each(|run| pillar.fill_below(run.top.into(), run.block));
        for y in (0..piece.cells().size().y).rev() {
            let block = piece
                .turned
                .block(&piece.kind.settings, own.with_y(y))
                .map_or(old_at(floor + y), |it| it.id());
            let is_seen = Matter::of(block, &self.table) != Matter::Nothing;
            pillar.fill_below(floor + y + 1, if is_seen { block } else { BlockId::AIR });
        }
        pillar
            .fill_below(floor, piece.foundation_under(own).map_or(old_at(floor - 1), |it| it.id()));
        runs.iter()
            .filter(|run| i32::from(run.top) < floor)
            .for_each(|run| pillar.fill_below(run.top.into(), run.block));
        pillar
    }
}
