//! Users' structures: single volumes, and villages or dungeons of pieces.
//!
//! The land is divided into square plots, and each copy lies wholly within its own. So a plot's plan follows from the seed
//! and the bare land alone. [`assembly`] makes it for pieces, and [`PlacedPiece`] paints it.

mod assembly;
mod far;
mod piece;
mod placed;

use std::sync::Arc;

use loam_map::{BlockTable, Cell, CellBox, Orientation, Random, WorldBounds};

use crate::cache::Cache;
use crate::decoration::CLEARING_RADIUS;
use crate::generator::within_reach;
use crate::settings::BlockResolver;
use crate::{GenerationError, Generator, Piece, Placement, Structure};
use piece::PieceKind;
pub use placed::{PlacedPiece, leave_room};

/// How many plans of each structure are kept.
const KEPT_PLANS: usize = 1024;

/// The structures of one generator.
pub struct Structures {
    kinds: Vec<StructureKind>,
    bounds: WorldBounds,
    table: Arc<BlockTable>,
}

struct StructureKind {
    settings: Structure,
    pieces: Vec<PieceKind>,
    /// The side of the plots.
    plot: i32,
    random: Random,
    plans: Cache<[i32; 2], Arc<[Placing]>>,
}

/// Where one piece goes.
#[derive(Clone, Copy)]
struct Placing {
    piece: usize,
    /// An index into [`Orientation::YAWS`].
    yaw: usize,
    /// The piece's lowest cell. If it follows the ground, the Y is only a sample.
    corner: Cell,
}

/// A search for the copies of a structure, which may take long.
pub struct Search<'a> {
    near: Cell,
    radius: i32,
    kinds: Vec<(&'a dyn Generator, &'a StructureKind)>,
}

impl Structures {
    pub(crate) fn new(
        all: &[Structure],
        bounds: WorldBounds,
        random: Random,
        blocks: &mut BlockResolver,
    ) -> Self {
        let kind = |(index, settings): (i64, &Structure)| {
            let lone =
                settings.layout.pieces.is_empty().then(|| Piece::new(settings.volume.clone()));
            let pieces: Vec<_> = settings
                .layout
                .pieces
                .iter()
                .chain(&lone)
                .map(|it| PieceKind::new(it, blocks))
                .collect();
            let first = pieces[0].settings.volume.size();
            let room = if lone.is_some() { 0 } else { 2 * settings.layout.radius + 1 };
            StructureKind {
                plot: settings.spacing.max(first.x).max(first.z).max(room),
                settings: settings.clone(),
                pieces,
                random: random.keyed(index),
                plans: Cache::new(KEPT_PLANS),
            }
        };
        let kinds = (0..).zip(all).map(kind).collect();
        Self { kinds, bounds, table: blocks.shared_table() }
    }

    /// The pieces that are over or under `area` of `land`, in an order that all areas agree on.
    pub(crate) fn place(
        &self,
        land: &dyn Generator,
        area: CellBox,
    ) -> Result<Vec<PlacedPiece<'_>>, GenerationError> {
        let mut placed = Vec::new();
        self.kinds.iter().try_for_each(|kind| kind.place(land, area, &mut placed))?;
        Ok(placed)
    }
}

impl StructureKind {
    fn place<'a>(
        &'a self,
        land: &dyn Generator,
        area: CellBox,
        placed: &mut Vec<PlacedPiece<'a>>,
    ) -> Result<(), GenerationError> {
        for plot in self.plots(area) {
            let plan = self.plan(plot, land, area)?;
            let pieces = plan.iter().map(|&placing| self.placed(placing));
            placed.extend(pieces.filter(|piece| piece.shares_ground_with(area)));
        }
        Ok(())
    }

    fn plots(&self, area: CellBox) -> impl Iterator<Item = [i32; 2]> + use<> {
        let [first, last] =
            [area.min(), area.max()].map(|cell| cell.div_euclid(Cell::splat(self.plot)));
        (first.z..=last.z).flat_map(move |z| (first.x..=last.x).map(move |x| [x, z]))
    }

    fn placed(&self, Placing { piece, yaw, corner }: Placing) -> PlacedPiece<'_> {
        PlacedPiece::new(&self.settings, &self.pieces[piece], yaw, corner)
    }

    /// The pieces of a `plot`. If they are nowhere near `area`, it may give none.
    fn plan(
        &self,
        plot: [i32; 2],
        land: &dyn Generator,
        area: CellBox,
    ) -> Result<Arc<[Placing]>, GenerationError> {
        let mut random = self.random.at(plot[0], plot[1]);
        let is_built = random.chance(self.settings.chance);
        let yaw = random
            .int(0..=if self.settings.random_yaw { Orientation::YAWS.len() as i32 - 1 } else { 0 })
            as usize;
        let size = self.pieces[0].turns[yaw].stamp.cells.size();
        // The first piece keeps as far from the edges as the others may go.
        let reach = if self.settings.layout.pieces.is_empty() {
            Cell::ZERO
        } else {
            (self.settings.layout.radius - size / 2).max(Cell::ZERO)
        };
        let slack = (self.plot - size - 2 * reach).max(Cell::ZERO);
        let offset = reach + Cell::new(random.int(0..=slack.x), 0, random.int(0..=slack.z));
        let corner = (Cell::new(plot[0], 0, plot[1]) * self.plot + offset).with_y(0);
        let room = CellBox::new(corner - reach, corner + size - 1 + reach);
        if !is_built || !flat(room).overlaps(flat(area)) {
            return Ok(Arc::default());
        }
        let first = Placing { piece: 0, yaw, corner };
        match self.settings.layout.pieces.is_empty()
            && self.settings.layout.placement == Placement::Ground
        {
            true => Ok(self.stand_alone(first, land)?.into_iter().collect()),
            false => self
                .plans
                .get(plot, || assembly::assemble(self, first, room, land, random).map(Arc::from)),
        }
    }

    /// Stands a single volume on the lowest ground at its middle and corners, so that no corner hangs in the air.
    fn stand_alone(
        &self,
        placing: Placing,
        land: &dyn Generator,
    ) -> Result<Option<Placing>, GenerationError> {
        let cells = self.placed(placing).cells();
        let (min, max) = (cells.min(), cells.max());
        let middle = min + (max - min) / 2;
        let Some(mut lowest) = land.dry_ground(middle.x, middle.z, true)? else { return Ok(None) };
        if is_in_clearing(cells) || !self.suits(land, middle.with_y(lowest))? {
            return Ok(None);
        }
        for (x, z) in [(min.x, min.z), (max.x, min.z), (min.x, max.z), (max.x, max.z)] {
            let Some(height) = land.dry_ground(x, z, false)? else { return Ok(None) };
            lowest = lowest.min(height);
        }
        Ok(Some(Placing { corner: placing.corner.with_y(lowest - self.settings.sink), ..placing }))
    }

    /// Whether the biome at `cell` is one of the structure's.
    fn suits(&self, land: &dyn Generator, cell: Cell) -> Result<bool, GenerationError> {
        let biomes = &self.settings.biomes;
        Ok(biomes.is_empty()
            || land.biome(cell)?.is_some_and(|name| biomes.iter().any(|it| it == name)))
    }
}

impl<'a> Search<'a> {
    /// The widest radius, in plots.
    const MAX_PLOTS: i32 = 64;

    /// A search of `generator` and its bases for the structures called `name`, within `radius` of `near` as seen from above.
    pub fn new(
        generator: &'a dyn Generator,
        name: &str,
        near: Cell,
        radius: i32,
    ) -> Result<Self, String> {
        let lands = std::iter::successors(Some(generator), |it| it.base());
        let all = lands.flat_map(|land| {
            land.structures()
                .into_iter()
                .flat_map(move |it| it.kinds.iter().map(move |kind| (land, kind)))
        });
        let (kinds, others): (Vec<_>, Vec<_>) =
            all.partition(|(_, kind)| kind.settings.name == name);
        let Some(plot) = kinds.iter().map(|(_, kind)| kind.plot).min() else {
            let names: Vec<_> = others.iter().map(|(_, kind)| &kind.settings.name).collect();
            return Err(format!(
                "the generator has no structure named {name:.80?}, only {names:?}"
            ));
        };
        let widest = (plot * Self::MAX_PLOTS).min(WorldBounds::REACH);
        if !(0..=widest).contains(&radius) {
            return Err(format!(
                "the radius is {radius}, but for a structure of this spacing it is 0 to {widest}"
            ));
        }
        Ok(Self { near: within_reach(near), radius, kinds })
    }

    /// How many plots it looks at.
    pub fn plot_count(&self) -> usize {
        self.kinds.iter().map(|(_, kind)| kind.plots(self.area()).count()).sum()
    }

    /// The middle of each copy's first piece, in its lowest layer that is not sunk, the nearest first. It gives up once it `is_cancelled`.
    pub fn run(&self, is_cancelled: impl Fn() -> bool) -> Result<Vec<Cell>, GenerationError> {
        let area = self.area();
        let mut found = Vec::new();
        for &(land, kind) in &self.kinds {
            for plot in kind.plots(area).take_while(|_| !is_cancelled()) {
                found.extend(
                    kind.plan(plot, land, area)?.first().map(|&first| kind.placed(first).place()),
                );
            }
        }
        let distance = |cell: &Cell| (*cell - self.near).with_y(0).as_i64vec3().length_squared();
        let is_in_world =
            |cell: &Cell| [cell.x, cell.z].iter().all(|it| it.abs() < WorldBounds::REACH);
        found.retain(|cell| distance(cell) <= i64::from(self.radius).pow(2) && is_in_world(cell));
        found.sort_by_key(distance);
        Ok(found)
    }

    fn area(&self) -> CellBox {
        CellBox::new(self.near - self.radius, self.near + self.radius)
    }
}

fn is_in_clearing(cells: CellBox) -> bool {
    flat(cells).overlaps(CellBox::of(Cell::ZERO).grown(CLEARING_RADIUS as u16))
}

/// `cells` as seen from above.
fn flat(cells: CellBox) -> CellBox {
    CellBox::new(cells.min().with_y(0), cells.max().with_y(0))
}
