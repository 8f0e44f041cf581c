//! Holding in the fluids that layers place, so that they are at rest.

use std::sync::Arc;

use loam_map::{ColumnPos, Face, Layers};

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
        let ColumnPos { x, z } = canvas.column;
        for &(fluid, bank) in &self.shaper.banks {
            let wet = canvas
                .layers
                .iter()
                .rev()
                .zip(bare)
                .filter(|(_, it)| it.chunk.palette().contains(&fluid));
            let wet: Vec<_> = wet
                .map(|(layer, it)| (layer, it, it.chunk.mask_where(|block| block == fluid)))
                .collect();
            let Some(layers) =
                wet.iter().map(|it| Layers { bottom: it.0, top: it.0 }).reduce(Layers::hull)
            else {
                continue;
            };
            for face in Face::ALL.into_iter().filter(|&it| it != Face::Top) {
                let step = face.normal();
                let shifted = Layers { bottom: layers.bottom + step.y, top: layers.top + step.y };
                let beyond = self.bare(ColumnPos { x: x + step.x, z: z + step.z }, shifted)?;
                for (layer, own, cells) in &wet {
                    let mut leaks =
                        own.open.beside(face, &beyond[(layers.top - layer) as usize].open);
                    leaks &= cells;
                    canvas.paint(*layer, &leaks, bank);
                }
            }
        }
        Ok(())
    }
}
