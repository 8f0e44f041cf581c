//! Where trees stand.

use loam_map::{Block, Cell, CellBox, ColumnPos};

use super::structures::PlacedStructure;
use super::tree_shape::{TREE_REACH, TreeShape};
use crate::settings::BlockResolver;
use crate::terrain::land::{CLEARING_RADIUS, LandGrid, LandSite};
use crate::{Biome, TerrainSettings, Tree};
use loam_map::Random;

/// How many shapes each kind of tree comes in.
const VARIANTS: usize = 24;

pub struct Trees {
    /// The kinds of tree in each biome.
    kinds: Vec<Vec<TreeKind>>,
    random: Random,
}

struct TreeKind {
    density: f32,
    shapes: Vec<TreeShape>,
}

pub struct PlacedTree<'a> {
    pub shape: &'a TreeShape,
    /// The lowest cell of the tree's trunk.
    pub root: Cell,
}

/// The part of a tree above one X and Z.
pub struct Canopy {
    pub bottom: i32,
    /// The lowest Y above the canopy.
    pub top: i32,
    pub block: Block,
    pub trunk: Block,
    pub root: Cell,
}

impl Trees {
    /// The side of the square plots that each hold at most one tree.
    pub const PLOT: i32 = 4;

    pub fn new(settings: &TerrainSettings, random: Random, blocks: &mut BlockResolver) -> Self {
        let mut kind = |tree: &Tree| {
            let (trunk, leaf) = (blocks.get(&tree.trunk_block), blocks.get(&tree.leaf_block));
            let trunk = trunk?;
            let mut random = random.named("shapes");
            let shapes = (0..VARIANTS).map(|_| {
                let height = random.int(tree.min_height..=tree.max_height);
                TreeShape::grow(tree.form, height, trunk, leaf, &mut random)
            });
            Some(TreeKind { density: tree.density, shapes: shapes.collect() })
        };
        let of_biome = |biome: &Biome| biome.trees.iter().filter_map(&mut kind).collect();
        Self { kinds: settings.biomes.iter().map(of_biome).collect(), random }
    }

    /// The trees whose trunks are over or under `area`, in an order that all areas agree on.
    pub fn place(
        &self,
        patch: &LandGrid,
        area: CellBox,
        structures: &[PlacedStructure],
    ) -> Vec<PlacedTree<'_>> {
        let [first, last] =
            [area.min(), area.max()].map(|cell| cell.div_euclid(Cell::splat(Self::PLOT)));
        let plots = (first.z..=last.z).flat_map(|z| (first.x..=last.x).map(move |x| (x, z)));
        let has_room = |tree: &PlacedTree| {
            let crown = CellBox::of(tree.root).grown(TREE_REACH);
            !structures.iter().any(|structure| structure.shares_ground_with(crown))
        };
        plots
            .filter_map(|(x, z)| self.in_plot(x, z, |x, z| patch.site(x, z)))
            .filter(has_room)
            .collect()
    }

    /// The highest tree over `x` and `z`, on land that `site_at` describes.
    pub fn canopy(&self, x: i32, z: i32, site_at: impl Fn(i32, i32) -> LandSite) -> Option<Canopy> {
        let plots = ColumnPos { x: x.div_euclid(Self::PLOT), z: z.div_euclid(Self::PLOT) };
        let over = |PlacedTree { shape, root }: PlacedTree| {
            let (heights, block) = shape.outline(x - root.x, z - root.z)?;
            let (bottom, top) = (root.y + heights.start, root.y + heights.end);
            Some(Canopy { bottom, top, block, trunk: shape.trunk, root })
        };
        (plots.neighborhood().filter_map(|plot| over(self.in_plot(plot.x, plot.z, &site_at)?)))
            .max_by_key(|canopy| canopy.top)
    }

    fn in_plot(
        &self,
        plot_x: i32,
        plot_z: i32,
        site_at: impl Fn(i32, i32) -> LandSite,
    ) -> Option<PlacedTree<'_>> {
        let mut random = self.random.at(plot_x, plot_z);
        // A plot's last row and column stay free, so that trunks never touch.
        let [x, z] =
            [plot_x, plot_z].map(|plot| plot * Self::PLOT + random.int(0..=Self::PLOT - 2));
        if x.abs().max(z.abs()) <= CLEARING_RADIUS + i32::from(TREE_REACH) {
            return None;
        }
        let site = site_at(x, z);
        let mut roll = random.unit();
        let kind = self.kinds[site.fertile_biome()?].iter().find(|kind| {
            roll -= kind.density;
            roll < 0.0
        })?;
        Some(PlacedTree { shape: random.pick(&kind.shapes), root: Cell::new(x, site.ground, z) })
    }
}
