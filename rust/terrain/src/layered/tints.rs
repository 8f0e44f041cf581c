//! The biomes' colours: those on the highest ground, and those of the main biome beneath it.

use loam_map::{CHUNK_SIZE, Mask, Tile, TilePos, Tint, TintPage, TintSample};

use super::sketch::Sketch;
use super::{FormulaGenerator, Outcome};
use crate::footprint::ColumnHeights;
use crate::formula::SITES;
use crate::surface::SurfaceFinder;

/// The cells from one look at the biomes to the next one down.
const RISE: i32 = 4;
/// Coarser pages are so far off that no cave shows.
const MAX_DEPTH_WITH_CAVES: u8 = TintPage::MIN_DEPTH + 1;

impl FormulaGenerator {
    pub(super) fn tint_page(&self, position: TilePos) -> TintPage {
        let white = || TintPage::from_fn(position, |_, _| [Tint::WHITE; 3]);
        let of_base = self.base.as_ref().map_or_else(white, |base| base.tints(position));
        if self.biomes.count() == 0 {
            return of_base;
        }
        let (base, mut samples) = (self.base_tile(position), of_base.samples());
        for (part, samples) in samples.chunks_mut(SITES).enumerate() {
            let site = |site: usize| {
                let [x, z] = [
                    (part * SITES + site) % TintPage::SIDE,
                    (part * SITES + site) / TintPage::SIDE,
                ];
                (position.corner(x, z), [x, z].map(|it| it.min(Tile::SIDE - 1)))
            };
            let sketch = Sketch::new(self, base.as_ref(), RISE, site);
            // The land's own columns tell of any failure.
            _ = self.color(sketch, position.depth <= MAX_DEPTH_WITH_CAVES, samples);
        }
        TintPage::from_samples(&samples)
    }

    fn color(&self, mut sketch: Sketch, is_near: bool, samples: &mut [TintSample]) -> Outcome<()> {
        let mut finder = SurfaceFinder::new(self.bounds);
        for floor in sketch.floors().filter(|_| self.biomes.vary_by_height()) {
            let shape = sketch.shape(floor)?;
            finder.add(floor, RISE, &shape.ground, &shape.fluid);
            if finder.is_done() {
                break;
            }
        }
        let (surface, top) = (finder.finish(), self.bounds.cells().max().y);
        let ground =
            ColumnHeights::from_fn(|x, z| surface.heights[z * 16 + x].min(top).div_euclid(RISE));
        let has_depth = is_near && self.biomes.are_stacked();
        // For each site, how often each region is met under its ground, and where first. The last stands for none.
        let mut tallies = vec![vec![(0, 0); self.biomes.count() + 1]; samples.len()];
        let count = samples.len();
        let mut highest = vec![self.biomes.count(); samples.len()];
        for floor in sketch.floors() {
            let (levels, layer) = (sketch.levels(floor), floor / RISE / CHUNK_SIZE);
            let mut on_top = ground.below(layer, 1);
            on_top.remove(&ground.below(layer, 0));
            let mut cells = if has_depth { ground.below(layer, -2) } else { Mask::EMPTY };
            cells |= &on_top;
            let mut shares = self.biomes.take_regions(&mut sketch.batch, levels, &mut cells)?;
            shares.push((self.biomes.count(), cells));
            for (biome, cells) in shares {
                for cell in cells.cells().filter(|cell| cell.site() < count) {
                    let site = cell.site();
                    if on_top.get(cell) {
                        highest[site] = biome;
                    } else {
                        let (times, first) = &mut tallies[site][biome];
                        let top = floor + (cell.offset().y + 2) * RISE;
                        (*times, *first) =
                            (*times + 1, if *times == 0 { top } else { top.max(*first) });
                    }
                }
            }
            for cell in on_top
                .cells()
                .filter(|cell| cell.site() < count && !self.biomes.climates.is_empty())
            {
                let colors = self.biomes.climates.colors(self.biomes.climate(
                    &mut sketch.batch,
                    levels,
                    cell,
                )?);
                samples[cell.site()] = TintSample::plain(colors);
            }
        }
        for ((sample, tally), highest) in samples.iter_mut().zip(tallies).zip(highest) {
            let (none, otherwise) = (self.biomes.count(), sample.upper);
            let colors = |biome| if biome == none { otherwise } else { self.biomes.colors(biome) };
            let beneath = tally
                .into_iter()
                .enumerate()
                .filter(|&(biome, (count, _))| biome != highest && count > 0);
            if highest != none {
                *sample = TintSample::plain(colors(highest));
            }
            if let Some((biome, (_, border))) =
                beneath.max_by_key(|&(biome, (count, _))| (biome != none, count))
            {
                (sample.lower, sample.border) = (colors(biome), border as i16);
            }
        }
        Ok(())
    }
}
