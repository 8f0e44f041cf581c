//! Where trees stand.

use loam_map::{Cell, CellBox};

use super::structures::PlacedStructure;
use super::tree_shape::{TREE_REACH, TreeShape};
use crate::settings::Blocks;
use crate::terrain::land::{CLEARING_RADIUS, Patch};
use crate::terrain::random::Random;
use crate::{Biome, TerrainSettings, Tree};

/// The side of the square plots that each hold at most one tree.
const PLOT: i32 = 4;
/// How many shapes each kind of tree comes in.
const VARIANTS: usize = 24;

pub struct Trees {
    /// By biome.
    kinds: Vec<Vec<Kind>>,
    random: Random,
}

struct Kind {
    density: f32,
    shapes: Vec<TreeShape>,
}

pub struct PlacedTree<'a> {
    pub shape: &'a TreeShape,
    /// The lowest cell of its trunk.
    pub root: Cell,
}

impl Trees {
    pub fn new(settings: &TerrainSettings, random: Random, blocks: &mut Blocks) -> Self {
        let mut kind = |tree: &Tree| {
            let (trunk, leaf) = (blocks.get(&tree.trunk_block), blocks.get(&tree.leaf_block));
            let trunk = trunk?;
            let mut random = random.named("shapes");
            let shapes = (0..VARIANTS).map(|_| {
                let height = random.int(tree.min_height..=tree.max_height);
                TreeShape::grow(tree.form, height, trunk, leaf, &mut random)
            });
            Some(Kind { density: tree.density, shapes: shapes.collect() })
        };
        let of_biome = |biome: &Biome| biome.trees.iter().filter_map(&mut kind).collect();
        Self { kinds: settings.biomes.iter().map(of_biome).collect(), random }
    }

    /// The trees whose trunks are over or under `area`, in an order that all areas agree on.
    pub fn place(
        &self,
        patch: &Patch,
        area: CellBox,
        structures: &[PlacedStructure],
    ) -> Vec<PlacedTree<'_>> {
        let [first, last] = [area.min(), area.max()].map(|cell| cell.div_euclid(Cell::splat(PLOT)));
        let plots = (first.z..=last.z).flat_map(|z| (first.x..=last.x).map(move |x| (x, z)));
        let has_room = |tree: &PlacedTree| {
            let crown = CellBox::of(tree.root).grown(TREE_REACH);
            !structures.iter().any(|structure| structure.shares_ground_with(crown))
        };
        plots.filter_map(|(x, z)| self.in_plot(x, z, patch)).filter(has_room).collect()
    }

    fn in_plot(&self, plot_x: i32, plot_z: i32, patch: &Patch) -> Option<PlacedTree<'_>> {
        let mut random = self.random.at(plot_x, plot_z);
        // A plot's last row and column stay free, so that trunks never touch.
        let [x, z] = [plot_x, plot_z].map(|plot| plot * PLOT + random.int(0..=PLOT - 2));
        if x.abs().max(z.abs()) <= CLEARING_RADIUS + i32::from(TREE_REACH) {
            return None;
        }
        let site = patch.site(x, z);
        let mut roll = random.unit();
        let kind = self.kinds[site.fertile_biome()?].iter().find(|kind| {
            roll -= kind.density;
            roll < 0.0
        })?;
        Some(PlacedTree { shape: random.pick(&kind.shapes), root: Cell::new(x, site.ground, z) })
    }
}
