//! What the commands that read a save have in common.

use std::path::Path;
use std::sync::Arc;

use anyhow::bail;
use indicatif::{ProgressBar, ProgressStyle};
use loam_map::{BlockTable, CellBox, ColumnPos, WorldBounds};
use loam_runtime::Blueprint;
use loam_store::{SaveFile, SavedWorld};

/// A save as of one commit, with the blocks that it names.
pub struct OpenSave {
    pub file: SaveFile,
    pub table: Arc<BlockTable>,
}

impl OpenSave {
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Self::of(SaveFile::open_to_read(path)?)
    }

    /// Opens a save for a command that reads every chunk, which a running game should not wait for.
    pub fn open_for_long(path: &Path) -> anyhow::Result<Self> {
        Self::of(SaveFile::open_to_read_slowly(path)?)
    }

    /// The world that `--world` names, or else the main one.
    pub fn world(&self, name: Option<&str>) -> anyhow::Result<SavedWorld<'_>> {
        Ok(name.map_or(Ok(self.file.main_world()), |name| self.file.world(name))?)
    }

    /// What `world` was last opened as.
    pub fn blueprint(&self, world: SavedWorld) -> anyhow::Result<Blueprint> {
        Ok(Blueprint::of(self.file.definition(), world.definition())?)
    }

    fn of(file: SaveFile) -> anyhow::Result<Self> {
        let library = Blueprint::of(file.definition(), file.main_world().definition())?.library;
        Ok(Self { table: Arc::new(file.table_for(library)?), file })
    }
}

/// The box round `columns`, if there are any.
pub fn extent(columns: &[ColumnPos], bounds: WorldBounds) -> Option<CellBox> {
    let cells = columns.iter().map(|column| column.cells(bounds.layers())).reduce(CellBox::hull)?;
    cells.intersection(bounds.cells())
}

/// The worlds of the save at `path`, the main one first, or a starter world if there is no save.
/// They are to be run without their game, so the one called `world`, or else the main one, has to
/// have no scripted generator, and any `seed` that is given. This also gives that one's place in the list.
pub fn blueprints_to_run(
    path: &Path,
    world: Option<&str>,
    seed: Option<i64>,
) -> anyhow::Result<(Vec<Blueprint>, usize)> {
    let (blueprints, index) = if path.exists() {
        let save = OpenSave::open(path)?;
        let (definition, chosen) = (save.file.definition(), save.world(world)?.definition());
        let blueprints = definition.worlds.iter().map(|world| Blueprint::of(definition, world));
        let index = definition.worlds.iter().position(|world| world.name == chosen.name);
        (blueprints.collect::<Result<_, _>>()?, index.unwrap_or_default())
    } else if let Some(world) = world {
        bail!(
            "{path:?} does not exist, so it has no world named {world:?}: leave --world out to make it"
        );
    } else {
        (vec![Blueprint { seed: seed.unwrap_or_default(), ..Blueprint::default() }], 0)
    };
    let blueprint = &blueprints[index];
    if blueprint.is_scripted {
        bail!("{path:?} has a scripted generator, which only its game can run");
    }
    if let Some(seed) = seed.filter(|&seed| seed != blueprint.seed) {
        bail!(
            "{path:?} has the seed {}, not {seed}: leave --seed out, or name a new file",
            blueprint.seed
        );
    }
    Ok((blueprints, index))
}

/// A progress bar, which shows only on a terminal.
pub fn progress_bar(columns: usize) -> anyhow::Result<ProgressBar> {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} columns, {eta} left")?;
    Ok(ProgressBar::new(columns as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear))
}
