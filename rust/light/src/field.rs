//! The light in a box, worked out from the blocks alone.

use loam_map::{CellBox, ChunkPos, Map, Mask};

use crate::flood::{BitRows, Flood};
use crate::{Channel, ChunkLight, MAX_LIGHT, REACH};

/// All four kinds of light in a box at most [`MAX_WIDTH`](crate::flood::MAX_WIDTH) wide. It is
/// right wherever the blocks are loaded as far as light reaches.
pub(crate) struct LightField {
    cells: CellBox,
    channels: [ChannelField; 4],
}

/// A single kind of light in a box. Only a band of heights needs a flood. Everything else is dark,
/// or under the open sky.
#[derive(Default)]
struct ChannelField {
    flooded: Option<(CellBox, [BitRows; 4])>,
    full_from_y: Option<i32>,
}

/// The cells of one chunk that give the same light.
struct LightSource {
    chunk: ChunkPos,
    mask: Mask,
    bounds: CellBox,
    light: [u8; 3],
}

impl LightField {
    pub(crate) fn new(map: &Map, cells: CellBox) -> Self {
        let [red, green, blue] = block_light(map, cells);
        Self { cells, channels: [red, green, blue, sky_light(map, cells)] }
    }

    /// Overwrites the light of the chunk at `position`, where that is within the field.
    pub(crate) fn write(&self, position: ChunkPos, light: &mut ChunkLight) {
        let Some(part) = self.cells.intersection(position.cells()) else { return };
        let cleared = Mask::of_box(position, part);
        for (field, channel) in self.channels.iter().zip(&mut light.0) {
            field.write(position, part, &cleared, channel);
        }
    }
}

impl ChannelField {
    /// Overwrites `part` of `channel`. `cleared` has the cells of `part`.
    fn write(&self, position: ChunkPos, part: CellBox, cleared: &Mask, channel: &mut Channel) {
        let full = self.full_from_y.and_then(|y| part.between(y, i32::MAX));
        let flooded = self.flooded.as_ref();
        let flooded = flooded.and_then(|(band, planes)| Some((band.intersection(part)?, planes)));
        let uniform = match (flooded, full) {
            (None, None) => Some(Channel::Dark),
            (None, Some(full)) if full == part => Some(Channel::Full),
            _ => None,
        };
        if let Some(uniform) = uniform.filter(|same| part == position.cells() || same == channel) {
            *channel = uniform;
            return;
        }

        let mut planes = channel.to_planes();
        let full = full.map(|full| Mask::of_box(position, full));
        for (bit, plane) in planes.iter_mut().enumerate() {
            plane.remove(cleared);
            if let Some(full) = &full {
                *plane |= full;
            }
            if let Some((band, rows)) = flooded {
                rows[bit].copy_into(plane, position, band);
            }
        }
        *channel = Channel::from_planes(&planes);
    }
}

fn sky_light(map: &Map, cells: CellBox) -> ChannelField {
    let surfaces = |cells: CellBox| {
        cells.columns().filter_map(|position| map.column(position)).map(|column| column.surface())
    };
    let highest = surfaces(cells).filter_map(|surface| surface.iter().copied().max()).max();
    let lowest = surfaces(cells.grown(REACH)).filter_map(|surface| surface.iter().copied().min());
    let (Some(lowest), Some(highest)) = (lowest.min(), highest) else {
        return ChannelField::default();
    };
    let band = cells.between(i32::from(lowest) - i32::from(REACH), i32::from(highest) - 1);
    let flood = |band| {
        Flood::new(map, band).run(|level, lit| {
            if level == MAX_LIGHT {
                lit.add_direct_sky(map);
            }
        })
    };
    ChannelField {
        flooded: band.map(|band| (band, flood(band))),
        full_from_y: Some(highest.into()),
    }
}

fn block_light(map: &Map, cells: CellBox) -> [ChannelField; 3] {
    let sources = sources_near(map, cells);
    let reached = sources.iter().map(LightSource::reach).reduce(CellBox::hull);
    let Some(band) = reached.and_then(|reached| reached.intersection(cells)) else {
        return Default::default();
    };
    let flood = Flood::new(map, band);
    std::array::from_fn(|color| {
        if sources.iter().all(|source| source.light[color] == 0) {
            return ChannelField::default();
        }
        let planes = flood.run(|level, lit| {
            for source in sources.iter().filter(|source| source.light[color] == level) {
                lit.add(source.chunk, &source.mask, source.bounds);
            }
        });
        ChannelField { flooded: Some((band, planes)), full_from_y: None }
    })
}

fn sources_near(map: &Map, cells: CellBox) -> Vec<LightSource> {
    let mut sources = Vec::new();
    let near = cells.grown(REACH);
    for position in near.columns() {
        let Some(column) = map.column(position) else { continue };
        for layer in near.layers().iter() {
            let Some(blocks) = column.chunk(layer) else { continue };
            for (entry, &block) in blocks.palette().iter().enumerate() {
                let light = map.table()[block].light;
                if light != [0; 3] {
                    let (chunk, mask) = (position.chunk(layer), blocks.mask_of_entry(entry));
                    let source =
                        mask.bounds(chunk).map(|bounds| LightSource { chunk, mask, bounds, light });
                    sources.extend(source.filter(|it| it.reach().overlaps(cells)));
                }
            }
        }
    }
    sources
}

impl LightSource {
    fn reach(&self) -> CellBox {
        self.bounds.grown(u16::from(self.light.into_iter().max().unwrap_or(0)).saturating_sub(1))
    }
}
