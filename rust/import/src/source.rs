//! The region files of one dimension.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use loam_formats::{JavaColumn, MAX_CHUNK_BYTES, PackedChunk, RegionIndex};
use loam_map::{CellBox, ColumnPos, WorldBounds};

use crate::ImportError;

pub struct Source {
    pub folder: PathBuf,
    /// The X and Z of each region that touches the area, in order.
    regions: Vec<[i32; 2]>,
    /// The area's first and last column.
    area: [ColumnPos; 2],
}

/// Its errors are words that follow the name of the file or the chunk.
pub struct RegionFile<'a> {
    source: &'a Source,
    place: [i32; 2],
}

pub struct ListedChunk {
    pub position: ColumnPos,
    bytes: Range<u64>,
}

impl Source {
    pub fn open(world: &Path, dimension: &str, area: CellBox) -> Result<Self, ImportError> {
        let folder = region_folder(world, dimension)?;
        let area = [area.min(), area.max()].map(ColumnPos::of);
        let [first, last] = area.map(|it| [it.x, it.z].map(|it| it.div_euclid(RegionIndex::SIDE)));
        let is_wanted = |at: &[i32; 2]| (0..2).all(|it| (first[it]..=last[it]).contains(&at[it]));
        let unreadable = |error| ImportError::Unreadable(folder.clone(), error);
        let mut regions = Vec::new();
        for entry in fs::read_dir(&folder).map_err(unreadable)? {
            let name = entry.map_err(unreadable)?.file_name();
            regions.extend(name.to_str().and_then(place_of).filter(is_wanted));
        }
        regions.sort_unstable();
        regions.dedup();
        Ok(Self { folder, regions, area })
    }

    pub fn regions(&self) -> impl Iterator<Item = RegionFile<'_>> {
        self.regions.iter().map(|&place| RegionFile { source: self, place })
    }
}

impl RegionFile<'_> {
    pub fn name(&self) -> String {
        format!("r.{}.{}.mca", self.place[0], self.place[1])
    }

    /// The file's chunks in the area, in the order in which a save keeps them.
    pub fn chunks(&self) -> Result<Vec<ListedChunk>, String> {
        let start = self.bytes(&self.name(), 0..RegionIndex::BYTES as u64)?;
        let index = RegionIndex::read(&start).map_err(|error| error.to_string())?;
        let ([west, north], [first, last]) =
            (self.place.map(|it| it * RegionIndex::SIDE), self.source.area);
        let mut chunks: Vec<_> = (index.chunks())
            .map(|([x, z], bytes)| (ColumnPos { x: west + x, z: north + z }, bytes))
            .filter(|(it, _)| {
                (first.x..=last.x).contains(&it.x) && (first.z..=last.z).contains(&it.z)
            })
            .map(|(position, bytes)| ListedChunk { position, bytes })
            .collect();
        chunks.sort_unstable_by_key(|chunk| chunk.position);
        Ok(chunks)
    }

    /// `None` if the game has not finished the chunk.
    pub fn read(&self, chunk: &ListedChunk) -> Result<Option<JavaColumn>, String> {
        let ColumnPos { x, z } = chunk.position;
        if !WorldBounds::default().has_column(chunk.position) {
            return Err(format!("is over {} cells from the origin", WorldBounds::REACH));
        }
        let (sectors, external) =
            (self.bytes(&self.name(), chunk.bytes.clone())?, format!("c.{x}.{z}.mcc"));
        let packed = PackedChunk::new(&sectors).map_err(|error| error.to_string())?;
        let column = if packed.is_external() {
            let bytes = self.bytes(&external, 0..MAX_CHUNK_BYTES as u64);
            packed
                .with_external(
                    &bytes.map_err(|cause| format!("is in {external:?}, and that {cause}"))?,
                )
                .read()
        } else {
            packed.read()
        };
        let column = column.map_err(|error| error.to_string())?;
        match column.position {
            own if own == chunk.position => Ok(column.is_finished.then_some(column)),
            ColumnPos { x, z } => Err(format!("is damaged: it says that it is chunk ({x}, {z})")),
        }
    }

    /// As many of those bytes as the file has.
    fn bytes(&self, name: &str, range: Range<u64>) -> Result<Vec<u8>, String> {
        let mut bytes = Vec::new();
        let read = File::open(self.source.folder.join(name)).and_then(|mut file| {
            file.seek(SeekFrom::Start(range.start))?;
            file.take(range.end - range.start).read_to_end(&mut bytes)
        });
        read.map(|_| bytes).map_err(|error| format!("cannot be read: {error}"))
    }
}

fn region_folder(world: &Path, dimension: &str) -> Result<PathBuf, ImportError> {
    fs::read_dir(world).map_err(|error| ImportError::Unreadable(world.into(), error))?;
    // The game's own dimensions were once apart from those of data packs.
    let (namespace, name, former) = match dimension.trim_start_matches("minecraft:") {
        "overworld" => ("minecraft", "overworld", Some("")),
        "nether" | "the_nether" => ("minecraft", "the_nether", Some("DIM-1")),
        "end" | "the_end" => ("minecraft", "the_end", Some("DIM1")),
        _ => match dimension.split_once(':') {
            Some((namespace, name)) => (namespace, name, None),
            None => return Err(ImportError::BadDimension(dimension.into())),
        },
    };
    let present = world.join("dimensions").join(namespace).join(name);
    let folders = [present].into_iter().chain(former.map(|it| world.join(it)));
    folders.map(|it| it.join("region")).find(|it| it.is_dir()).ok_or_else(|| {
        if world.join("db").is_dir() {
            ImportError::Bedrock(world.into())
        } else {
            ImportError::NoDimension(world.into(), dimension.into())
        }
    })
}

/// The X and Z in a name such as `r.-1.2.mca`.
fn place_of(name: &str) -> Option<[i32; 2]> {
    let (x, z) = name.strip_prefix("r.")?.strip_suffix(".mca")?.split_once('.')?;
    Some([x.parse().ok()?, z.parse().ok()?])
}
