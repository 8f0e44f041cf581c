//! What a Luanti schematic says of its cells besides their blocks.

use std::iter::repeat;

use serde::{Deserialize, Serialize};

use crate::{BlockText, Cell, Volume};

/// The chances of a [`Volume`]'s layers and cells, in the bytes of a Luanti schematic.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VolumeHints {
    /// Each layer's chance, from the bottom up.
    pub layers: Vec<u8>,
    /// For each cell, in the order of [`Volume::indices`]: its chance, plus [`Self::FORCED`] if it is, and
    /// then its `param2`.
    pub cells: Vec<[u8; 2]>,
}

impl VolumeHints {
    /// The chance of what is always placed.
    pub const CERTAIN: u8 = 127;
    /// The bit of a cell that replaces what is there, and not only air.
    pub const FORCED: u8 = 128;
    /// A cell that no file has said anything of.
    pub(crate) const PLAIN: [u8; 2] = [Self::CERTAIN | Self::FORCED, 0];
}

impl Volume {
    /// The chance that `cell` is placed, from 0 to 1.
    pub fn chance(&self, cell: Cell) -> f32 {
        fraction(self.hint(cell)[0])
    }

    /// The chance that the layer at `y` is placed, from 0 to 1.
    pub fn layer_chance(&self, y: i32) -> f32 {
        self.hints().and_then(|it| it.layers.get(y as usize)).map_or(1.0, |&it| fraction(it))
    }

    /// Whether `cell` replaces what is there, and not only air.
    pub fn is_forced(&self, cell: Cell) -> bool {
        self.hint(cell)[0] & VolumeHints::FORCED != 0
    }

    /// The byte whose meaning only the game of the block at `cell` knows.
    pub fn param2(&self, cell: Cell) -> u8 {
        self.hint(cell)[1]
    }

    /// The volume with the hints of an `earlier` version of it, for the cells whose type has stayed.
    pub fn with_hints_of(self, earlier: &Self) -> Self {
        let Some(VolumeHints { layers, .. }) = earlier.hints() else { return self };
        let layers = layers.iter().copied().chain(repeat(VolumeHints::CERTAIN));
        let hint = |cell| {
            let [own, old] =
                [&self, earlier].map(|it| Some(BlockText::new(&it.get(cell)?.name).name));
            if own == old { earlier.hint(cell) } else { VolumeHints::PLAIN }
        };
        let hints = VolumeHints {
            layers: layers.take(self.size().y as usize).collect(),
            cells: self.cells().cells().map(hint).collect(),
        };
        self.with_hints(hints).expect("they are of its size")
    }

    fn hint(&self, cell: Cell) -> [u8; 2] {
        let hints = self.hints().filter(|_| self.cells().contains(cell));
        hints.map_or(VolumeHints::PLAIN, |it| it.cells[self.offset_of(cell)])
    }
}

fn fraction(byte: u8) -> f32 {
    f32::from(byte & VolumeHints::CERTAIN) / f32::from(VolumeHints::CERTAIN)
}
