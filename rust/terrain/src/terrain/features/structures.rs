//! Users' volumes, scattered over the land.

use loam_map::{Block, BlockTable, Cell, CellBox, Mask, Orientation, Volume};

use crate::settings::BlockResolver;
use crate::terrain::land::{CLEARING_RADIUS, Land, LandGrid};
use crate::terrain::plan::Footprint;
use crate::terrain::stamp::Stamp;
use crate::{Structure, TerrainSettings};
use loam_map::Random;

pub struct Structures(Vec<StructureKind>);

struct StructureKind {
    /// A stamp for each way that the structure may face.
    stamps: Vec<Stamp>,
    /// The side of the square plots. Each copy lies wholly within its own.
    plot: i32,
    chance: f32,
    sink: i32,
    /// Indices into the settings' biomes. With none, any will do.
    biomes: Vec<usize>,
    random: Random,
}

pub struct PlacedStructure<'a> {
    pub stamp: &'a Stamp,
    /// The structure's lowest cell.
    pub corner: Cell,
}

impl Structures {
    pub fn new(settings: &TerrainSettings, random: Random, blocks: &mut BlockResolver) -> Self {
        let kind = |(index, structure): (i64, &Structure)| {
            let Structure { ref volume, spacing, chance, sink, .. } = *structure;
            let palette = blocks.palette_of(volume);
            let yaws = &Orientation::YAWS[..if structure.random_yaw { 4 } else { 1 }];
            let is_named = |&biome: &usize| structure.biomes.contains(&settings.biomes[biome].name);
            StructureKind {
                stamps: yaws
                    .iter()
                    .map(|&yaw| turned(volume, &palette, yaw, blocks.table))
                    .collect(),
                plot: spacing.max(volume.size().x).max(volume.size().z),
                chance,
                sink,
                biomes: (0..settings.biomes.len()).filter(is_named).collect(),
                random: random.keyed(index),
            }
        };
        Self((0..).zip(&settings.structures).map(kind).collect())
    }

    /// The structures that are over or under `area`, in an order that all areas agree on.
    pub fn place(&self, land: &Land, area: CellBox) -> Vec<PlacedStructure<'_>> {
        let mut placed = Vec::new();
        for kind in &self.0 {
            let [first, last] =
                [area.min(), area.max()].map(|cell| cell.div_euclid(Cell::splat(kind.plot)));
            for z in first.z..=last.z {
                placed.extend((first.x..=last.x).filter_map(|x| kind.in_plot(x, z, land, area)));
            }
        }
        placed
    }
}

impl StructureKind {
    fn in_plot(&self, x: i32, z: i32, land: &Land, area: CellBox) -> Option<PlacedStructure<'_>> {
        let mut random = self.random.at(x, z);
        let is_built = random.chance(self.chance);
        let stamp = random.pick(&self.stamps);
        let slack = self.plot - stamp.cells.size();
        let offset = Cell::new(random.int(0..=slack.x), 0, random.int(0..=slack.z));
        let mut placed = PlacedStructure { stamp, corner: Cell::new(x, 0, z) * self.plot + offset };

        let clearing = CellBox::of(Cell::ZERO).grown(CLEARING_RADIUS as u16);
        if !is_built || !placed.shares_ground_with(area) || placed.shares_ground_with(clearing) {
            return None;
        }
        placed.corner.y = self.footing(land, placed.cells())? - self.sink;
        Some(placed)
    }

    /// The lowest ground at the middle and corners of `cells`, so that no corner hangs in the air.
    /// `None` if one of them is wet, or the middle is in the wrong biome or may be a cave's mouth.
    fn footing(&self, land: &Land, cells: CellBox) -> Option<i32> {
        let site = |x, z| LandGrid::new(land, CellBox::of(Cell::new(x, 0, z))).site(x, z);
        let (min, max) = (cells.min(), cells.max());
        let middle = site(min.x + (max.x - min.x) / 2, min.z + (max.z - min.z) / 2);
        if middle.roof == 0 || !(self.biomes.is_empty() || self.biomes.contains(&middle.biome)) {
            return None;
        }
        let corners = [(min.x, min.z), (max.x, min.z), (min.x, max.z), (max.x, max.z)];
        let lowest =
            corners.map(|(x, z)| site(x, z).ground).into_iter().fold(middle.ground, i32::min);
        (lowest >= land.sea_level).then_some(lowest)
    }
}

impl PlacedStructure<'_> {
    /// Whether the structure overlaps `other`, as seen from above.
    pub fn shares_ground_with(&self, other: CellBox) -> bool {
        let flat = |cells: CellBox| CellBox::new(cells.min().with_y(0), cells.max().with_y(0));
        flat(self.cells()).overlaps(flat(other))
    }

    /// Takes the sites that the structure stands on out of `sites`, whose column begins at
    /// `origin`.
    pub fn clear(&self, origin: Cell, sites: &mut Footprint) {
        let cells = self.cells().shifted(-origin);
        for z in cells.min().z.max(0)..=cells.max().z.min(15) {
            sites.0[z as usize] &= !Mask::span(cells.min().x, cells.max().x);
        }
    }

    fn cells(&self) -> CellBox {
        self.stamp.cells.shifted(self.corner)
    }
}

/// `volume` and each of its blocks turned by `yaw`, with its lowest cell at (0, 0, 0) again.
fn turned(
    volume: &Volume,
    palette: &[Option<Block>],
    yaw: Orientation,
    table: &BlockTable,
) -> Stamp {
    let turn = |block: Block| {
        table.normalized(Block::new(block.id(), block.orientation().then(yaw), block.level()))
    };
    let palette: Vec<_> = palette.iter().map(|block| block.map(turn)).collect();
    let size = volume.size();
    let swept = CellBox::new(Cell::ZERO, yaw.turn(size - 1));
    // A rotation keeps dot products, so this maps a turned cell to its place in the volume's list.
    let strides = yaw.turn(Cell::new(1, size.x * size.z, size.x));
    Stamp::new(swept.shifted(-swept.min()), |cell| {
        let index = volume.indices()[(cell + swept.min()).dot(strides) as usize];
        palette[usize::from(index)]
    })
}
