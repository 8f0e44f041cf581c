//! What the commands that read a save have in common.

use std::path::Path;
use std::sync::Arc;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};
use loam_map::{BlockTable, CellBox, ColumnPos};
use loam_runtime::Blueprint;
use loam_store::SaveFile;

/// A save as of one commit, with the world that it describes.
pub struct Reading {
    pub file: SaveFile,
    pub blueprint: Blueprint,
    pub table: Arc<BlockTable>,
}

impl Reading {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Self::of(SaveFile::open_to_read(path)?)
    }

    /// For a command that reads every chunk, which a running game's saves should not wait for.
    pub fn open_for_long(path: &Path) -> anyhow::Result<Self> {
        Self::of(SaveFile::open_to_read_slowly(path)?)
    }

    fn of(file: SaveFile) -> anyhow::Result<Self> {
        let blueprint = Blueprint::of(file.definition())?;
        let table = Arc::new(file.table_for(blueprint.library.clone())?);
        Ok(Self { file, blueprint, table })
    }

    /// The box round `columns`, if there are any.
    pub fn extent(&self, columns: impl Iterator<Item = ColumnPos>) -> Option<CellBox> {
        let bounds = self.blueprint.bounds;
        let cells =
            columns.map(|position| position.cells(bounds.layers())).reduce(CellBox::hull)?;
        cells.intersection(bounds.cells())
    }
}

/// The world of the save at `path`, or a starter world if there is none, to run without its game.
pub fn blueprint_to_run(path: &Path, seed: Option<i64>) -> anyhow::Result<Blueprint> {
    let blueprint = if path.exists() {
        Reading::open(path)?.blueprint
    } else {
        Blueprint { seed: seed.unwrap_or_default(), ..Blueprint::default() }
    };
    if blueprint.is_scripted {
        bail!("{path:?} has a scripted generator, which only its game can run");
    }
    if let Some(seed) = seed.filter(|&seed| seed != blueprint.seed) {
        bail!(
            "{path:?} has the seed {}, not {seed}: leave --seed out, or name a new file",
            blueprint.seed
        );
    }
    Ok(blueprint)
}

/// It shows only on a terminal.
pub fn progress_bar(columns: usize) -> anyhow::Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} columns, {eta} left")?;
    Ok(ProgressBar::new(columns as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear))
}
