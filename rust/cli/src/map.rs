//! `loam map`.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, bail};
use indicatif::ProgressIterator;
use loam_map::{BlockTable, Cell, CellBox, Chunk, ColumnPos, Map, Shape, WorldBounds};
use loam_store::{StoredColumn, WorldDefinition};

use crate::reading::{OpenSave, extent, progress_bar};

/// A wider world gets several cells to a pixel.
const MAX_SIDE_PIXELS: i32 = 8192;

/// What is seen from above at one place.
#[derive(Clone, Copy)]
struct Spot {
    color: [u8; 3],
    y: i16,
}

/// Pixels by row. Where nothing is stored there is no spot, and the picture is clear.
struct Picture {
    extent: CellBox,
    cells_per_pixel: i32,
    width: usize,
    spots: Vec<Option<Spot>>,
}

pub fn run(path: &Path, world: Option<&str>, output: &Path) -> anyhow::Result<()> {
    if output.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("png")) {
        bail!("{output:?} does not end in .png: the save comes first, and then the picture");
    }
    let save = OpenSave::open_for_long(path)?;
    if path.canonicalize().ok() == output.canonicalize().ok() {
        bail!("{output:?} is the save itself: name another file for the picture");
    }
    let world = save.world(world)?;
    let (columns, WorldDefinition { name, bounds, .. }) = (world.columns()?, world.definition());
    let extent = extent(&columns, *bounds).with_context(|| {
        format!("the world {name:?} of {path:?} has no chunks yet: play it, or run `loam generate`")
    })?;

    let (mut picture, read) = (Picture::new(extent), world.column_reader(save.table.clone()));
    for &position in columns.iter().progress_with(progress_bar(columns.len())?) {
        picture.add(position, &restore(&read(position)?, *bounds, &save.table));
    }
    picture.write(output).with_context(|| format!("{output:?} cannot be written"))?;
    let (height, corner) = (picture.spots.len() / picture.width, extent.min());
    println!(
        "{} x {height} pixels of {} cells each, from x = {}, z = {}",
        picture.width, picture.cells_per_pixel, corner.x, corner.z
    );
    Ok(())
}

/// A map of just that column, with its waiting edits applied. What is not stored is air.
fn restore(column: &StoredColumn, bounds: WorldBounds, table: &Arc<BlockTable>) -> Map {
    let chunks =
        column.decode(bounds).into_iter().zip(column.layers.iter().rev()).map(|(stored, layer)| {
            let mut chunk = stored.chunk.unwrap_or(Chunk::AIR);
            for edit in stored.edits {
                edit.apply(&mut chunk, column.position.chunk(layer), bounds, table);
            }
            chunk
        });
    let mut map = Map::new(bounds, table.clone());
    map.load(column.position, chunks.collect());
    map
}

/// The highest block but for plants. A fluid lets the bed show through where it is shallow.
fn spot_at(map: &Map, top: Cell) -> Option<Spot> {
    let mut cursor = map.cursor();
    let downwards =
        (i32::MIN..=top.y).rev().map_while(|y| Some((y, &map.table()[cursor.get(top.with_y(y))?])));
    let mut seen = downwards.filter(|(_, kind)| !matches!(kind.shape, Shape::Empty | Shape::Cross));
    let (y, highest) = seen.next()?;
    let bed = highest.is_fluid().then(|| seen.find(|(_, kind)| !kind.is_fluid())).flatten();
    let color = bed.map_or(highest.color, |(bed_y, bed)| {
        let depth = (y - bed_y) as f32;
        let (clarity, gloom) = (0.45 / depth, 1.0 - 0.35 * (depth / 24.0).min(1.0));
        let mix = |part: usize| {
            f32::from(bed.color[part]) * clarity + f32::from(highest.color[part]) * (1.0 - clarity)
        };
        [0, 1, 2].map(|part| (mix(part) * gloom) as u8)
    });
    Some(Spot { color, y: y as i16 })
}

impl Picture {
    fn new(extent: CellBox) -> Self {
        let size = extent.size();
        let cells_per_pixel = (size.x.max(size.z) - 1) / MAX_SIDE_PIXELS + 1;
        let [width, height] =
            [size.x, size.z].map(|cells| ((cells - 1) / cells_per_pixel + 1) as usize);
        Self { extent, cells_per_pixel, width, spots: vec![None; width * height] }
    }

    fn add(&mut self, position: ColumnPos, map: &Map) {
        let is_ground =
            |&layer: &i32| map.chunk(position.chunk(layer)).is_some_and(|it| *it != Chunk::AIR);
        let Some(layer) = map.bounds().layers().iter().rfind(is_ground) else { return };
        let top = position.chunk(layer).cells().max().y.min(map.bounds().cells().max().y);
        let roof = position
            .chunk(layer)
            .cells()
            .between(top, top)
            .and_then(|it| it.intersection(self.extent));
        for cell in roof.into_iter().flat_map(CellBox::cells) {
            let pixel = ((cell - self.extent.min()) / self.cells_per_pixel).as_usizevec3();
            let spot = &mut self.spots[pixel.z * self.width + pixel.x];
            *spot = spot.or_else(|| spot_at(map, cell));
        }
    }

    /// Slopes that face the north-west are brighter, as on a printed map.
    fn shaded(&self, index: usize) -> [u8; 4] {
        let Some(spot) = self.spots[index] else { return [0; 4] };
        let rise_from = |step: Option<usize>| {
            let other = step.and_then(|step| self.spots[index.checked_sub(step)?]);
            other.map_or(0.0, |other| f32::from(spot.y) - f32::from(other.y))
        };
        let west = (!index.is_multiple_of(self.width)).then_some(1);
        let slope = (rise_from(west) + rise_from(Some(self.width))) / self.cells_per_pixel as f32;
        let light = 0.95 + 0.4 * slope / (2.0 + slope.abs());
        let [red, green, blue] = spot.color.map(|part| (f32::from(part) * light) as u8);
        [red, green, blue, u8::MAX]
    }

    fn write(&self, path: &Path) -> anyhow::Result<()> {
        let pixels: Vec<u8> = (0..self.spots.len()).flat_map(|index| self.shaded(index)).collect();
        let (width, height) = (self.width as u32, (self.spots.len() / self.width) as u32);
        let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width, height);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        Ok(writer.finish()?)
    }
}
