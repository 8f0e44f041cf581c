//! A world of Minecraft's Java Edition, streamed into a new save.
//!
//! This crate only reads the world. It holds two batches of columns at a time: one that is being
//! read, and one that is being written.
//!
//! Read [`Import`] first.

mod blocks;
mod draft;
mod error;
mod source;

use std::path::Path;

use loam_map::{CellBox, ColumnPos, WorldBounds};
use rayon::prelude::*;

use blocks::Translator;
use draft::Draft;
pub use error::ImportError;
use source::{RegionFile, Source};

/// Columns in one commit.
const BATCH: usize = 256;

/// What to import.
pub struct Import<'a> {
    /// The folder that has `level.dat`.
    pub world: &'a Path,
    /// `overworld`, `nether`, `end`, or a data pack's `namespace:name`.
    pub dimension: &'a str,
    /// The columns that this touches are imported, whatever its height.
    pub area: CellBox,
    /// The height of the new world.
    pub bounds: WorldBounds,
}

/// Follows an import.
pub trait Observer {
    /// Tells how many of the columns are done. Returning false ends the import, with no save.
    fn progress(&mut self, done: usize, total: usize) -> bool;

    /// Tells of something that is left out, in a sentence.
    fn warn(&mut self, sentence: String);
}

/// What an import has done.
#[derive(Debug, Default)]
pub struct Report {
    /// Columns that are in the save.
    pub imported: usize,
    /// Columns that Minecraft had not finished generating.
    pub unfinished: usize,
    /// Columns, and whole region files, that could not be read.
    pub damaged: usize,
    /// Columns that had blocks above or below the new world.
    pub cut: usize,
    /// The blocks that had no counterpart, in alphabetical order.
    pub guesses: Vec<String>,
}

impl Import<'_> {
    /// Makes the save at `path`, which appears whole or not at all.
    pub fn run(&self, path: &Path, observer: &mut dyn Observer) -> Result<Report, ImportError> {
        let source = Source::open(self.world, self.dimension, self.area)?;
        let mut draft = Draft::create(path, self.world, self.bounds)?;
        let (translator, mut report) = (Translator::new(self.bounds), Report::default());
        let count = |region: RegionFile| region.chunks().map_or(0, |all| all.len());
        let (total, mut done) = (source.regions().map(count).sum(), 0);
        for region in source.regions() {
            let chunks = region.chunks().unwrap_or_else(|cause| {
                observer.warn(format!("skipped {:?}, which {cause}", region.name()));
                report.damaged += 1;
                Vec::new()
            });
            for batch in chunks.chunks(BATCH) {
                let read = |chunk| region.read(chunk).map(|it| it.map(|it| translator.column(it)));
                let columns: Vec<_> = batch.par_iter().map(read).collect();
                let mut made = Vec::new();
                for (chunk, column) in batch.iter().zip(columns) {
                    let name = || chunk_name(chunk.position, &region);
                    match column {
                        Ok(Some(column)) => {
                            if let Some(warning) = column.warning {
                                observer.warn(format!("{} {warning}", name()));
                            }
                            report.imported += 1;
                            report.cut += usize::from(column.is_cut);
                            made.extend(column.chunks);
                        }
                        Ok(None) => report.unfinished += 1,
                        Err(cause) => {
                            observer.warn(format!("skipped {}, which {cause}", name()));
                            report.damaged += 1;
                        }
                    }
                }
                draft.add(translator.table(), made)?;
                done += batch.len();
                if !observer.progress(done, total) {
                    return Err(ImportError::Stopped);
                }
            }
        }
        if report.imported == 0 {
            return Err(ImportError::Nothing(source.folder));
        }
        draft.publish()?;
        Ok(Report { guesses: translator.guesses(), ..report })
    }
}

fn chunk_name(ColumnPos { x, z }: ColumnPos, region: &RegionFile) -> String {
    format!("chunk ({x}, {z}) of {:?}", region.name())
}
