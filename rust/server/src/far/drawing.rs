//! The workers' part in making tiles.

use loam_map::{
    BlockId, Cell, CellBox, Chunk, LocalCell, Map, Mask, Matter, Piece, Pillar, PillarSet, Run,
    Tile, TilePos,
};

use crate::land::GeneratorTask;

const QUARTERS: [(usize, usize); 4] = [(0, 0), (1, 0), (0, 1), (1, 1)];

/// `old`, a tile of depth 1, with its `stale` pillars made again from the cells of `map`.
pub(super) fn from_cells(position: TilePos, old: &Tile, stale: &PillarSet, map: &Map) -> Tile {
    old.renewed(|x, z| {
        let corner = stale.has(x, z).then(|| position.corner(x, z))?;
        let four =
            QUARTERS.map(|(x, z)| Pillar::of_cells(map, corner + Cell::new(x as i32, 0, z as i32)));
        Some(Pillar::reduced(
            four.each_ref().map(Pillar::runs),
            position.step(),
            map.bounds(),
            map.table(),
        ))
    })
}

/// `old`, with its `stale` pillars made again from those of its `children`.
pub(super) fn from_children(
    position: TilePos,
    old: &Tile,
    stale: &PillarSet,
    children: &[Option<Tile>; 4],
    map: &Map,
) -> Tile {
    const HALF: usize = Tile::SIDE / 2;
    old.renewed(|x, z| {
        let child = children[z / HALF * 2 + x / HALF].as_ref().filter(|_| stale.has(x, z))?;
        let four =
            QUARTERS.map(|(east, south)| child.pillar(x % HALF * 2 + east, z % HALF * 2 + south));
        Some(Pillar::reduced(four, position.step(), map.bounds(), map.table()))
    })
}

/// A sampled tile as a generator script sees it: cubes of 16 x 16 x 16 samples, a step apart.
pub(super) struct Sketch {
    position: TilePos,
    sampled: Tile,
    /// The cubes, the highest first.
    pub cubes: Vec<GeneratorTask>,
    /// How many cubes the script has had.
    pub scripted: usize,
}

impl Sketch {
    pub fn new(position: TilePos, sampled: Tile, map: &Map) -> Self {
        let (step, world) = (position.step(), map.bounds().cells());
        let levels =
            CellBox::new(world.min() >> position.depth, world.max() >> position.depth).layers();
        let cube = |level: i32, (east, south): (usize, usize)| {
            let origin = position.corner(east * 16, south * 16).with_y(level * 16 * step);
            let block_at = |cell: LocalCell| {
                let at = cell.offset();
                let runs = sampled.pillar(east * 16 + at.x as usize, south * 16 + at.z as usize);
                Some(map.table().placed(block_in(runs, origin.y + at.y * step), Default::default()))
            };
            let chunk = Piece::gather(&Mask::FULL, block_at).map_or(Chunk::AIR, |it| it.blocks);
            GeneratorTask { origin, step, chunk }
        };
        let cubes =
            levels.iter().rev().flat_map(|level| QUARTERS.map(|at| cube(level, at))).collect();
        Self { position, sampled, cubes, scripted: 0 }
    }

    /// A pillar that the script left alone keeps its exact heights.
    pub fn finish(&self, map: &Map) -> Tile {
        let step = self.position.step();
        let seen = |id: BlockId| {
            if Matter::of(id, map.table()) == Matter::Nothing { BlockId::AIR } else { id }
        };
        self.sampled.renewed(|x, z| {
            let (mut pillar, mut has_changed) = (Pillar::new(map.bounds()), false);
            for cube in self.cubes.iter().skip(z / 16 * 2 + x / 16).step_by(QUARTERS.len()) {
                for up in (0..16).rev() {
                    let y = cube.origin.y + up as i32 * step;
                    let block = seen(cube.chunk.get(LocalCell::new(x, up, z)).id());
                    has_changed |= block != seen(block_in(self.sampled.pillar(x, z), y));
                    pillar.fill_below(y + step, block);
                }
            }
            has_changed.then(|| pillar.simplified(0, map.table()))
        })
    }
}

fn block_in(runs: &[Run], y: i32) -> BlockId {
    runs.iter().rfind(|run| i32::from(run.top) > y).map_or(BlockId::AIR, |run| run.block)
}
