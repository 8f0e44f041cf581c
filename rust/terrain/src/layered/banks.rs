//! Holding in the fluids that layers place, so that they are at rest.

use std::sync::Arc;

use loam_map::{Block, ColumnPos, Face, Layers, Mask};

use super::bare::BareChunk;
use super::{FormulaGenerator, Outcome};
use crate::canvas::ColumnCanvas;

impl FormulaGenerator {
    /// Puts a bank in place of each cell of such a fluid that could flow down or sideways.
    pub(super) fn paint_banks(
        &self,
        bare: &[Arc<BareChunk>],
        canvas: &mut ColumnCanvas,
    ) -> Outcome<()> {
        for &(fluid, bank) in &self.shaper.banks {
            let wet = canvas.layers.iter().rev().zip(bare).filter(|(_, it)| it.holds(fluid));
            let wet = wet.map(|(layer, _)| Layers { bottom: layer, top: layer });
            let Some(mut layers) = wet.reduce(Layers::hull) else { continue };
            // Unlike a spring, a plain fluid would level out under a weir. So that goes down to the bed.
            let is_plain = self.table[fluid].spring_of.is_none();
            while is_plain && self.is_wet_at(canvas.column, layers.top + 1, fluid)? {
                layers.top += 1;
            }
            let mut above = Mask::EMPTY;
            for (layer, (cells, mut leaks)) in
                layers.iter().rev().zip(self.leaks(canvas.column, layers, fluid)?)
            {
                if is_plain {
                    extend_down(&mut leaks, &above, &cells);
                }
                if layer <= canvas.layers.top {
                    canvas.paint(layer, &leaks, bank);
                }
                above = leaks;
            }
        }
        Ok(())
    }

    fn is_wet_at(&self, column: ColumnPos, layer: i32, fluid: Block) -> Outcome<bool> {
        let layers = Layers { bottom: layer, top: layer };
        Ok(layer <= self.bounds.layers().top && self.bare(column, layers)?[0].holds(fluid))
    }

    /// For each of `layers` from the top down, the cells of `fluid`, and those of them that could flow away.
    fn leaks(&self, column: ColumnPos, layers: Layers, fluid: Block) -> Outcome<Vec<(Mask, Mask)>> {
        let open = |it: &BareChunk| {
            it.chunk.mask_where(|block| block != fluid && !self.table[block].is_opaque_cube())
        };
        let own = self.bare(column, layers)?;
        let gaps: Vec<_> = own.iter().map(|it| open(it)).collect();
        let mut found: Vec<_> = own
            .iter()
            .map(|it| (it.chunk.mask_where(|block| block == fluid), Mask::EMPTY))
            .collect();
        for face in Face::ALL.into_iter().filter(|&it| it != Face::Top) {
            let step = face.normal();
            let shifted = Layers { bottom: layers.bottom + step.y, top: layers.top + step.y };
            let beyond =
                self.bare(ColumnPos { x: column.x + step.x, z: column.z + step.z }, shifted)?;
            for (((cells, leaks), gaps), beyond) in found.iter_mut().zip(&gaps).zip(beyond) {
                *leaks |= &gaps.beside(face, &open(&beyond));
                *leaks &= &*cells;
            }
        }
        Ok(found)
    }
}

/// Adds the `fluid` that is under `walls`, or under those of the chunk `above`.
fn extend_down(walls: &mut Mask, above: &Mask, fluid: &Mask) {
    for row in (0..walls.0.len()).rev() {
        walls.0[row] |= fluid.0[row] & walls.0.get(row + 16).unwrap_or(&above.0[row % 16]);
    }
}
