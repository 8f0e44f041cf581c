//! The save while it is made, in a folder of its own beside its place.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use loam_map::{BlockTable, Chunk, ChunkPos, WorldBounds};
use loam_runtime::{Blueprint, OpenError};
use loam_store::{Commit, Definition, Origin, SaveFile, Store, WorldStore};
use loam_terrain::GeneratorSettings;
use tempfile::{TempDir, TempPath};

use crate::ImportError;

const NAME: &str = "draft.loam";

/// Dropping it leaves nothing behind.
pub struct Draft {
    store: Store,
    world: WorldStore,
    is_writing: bool,
    target: PathBuf,
    /// After the store, so that the file is closed first.
    folder: TempDir,
}

impl Draft {
    /// Begins a save for `target`, unless that is taken or is within `input`.
    pub fn create(target: &Path, input: &Path, bounds: WorldBounds) -> Result<Self, ImportError> {
        let unwritable = |error| ImportError::Unwritable(target.into(), error);
        if target.symlink_metadata().is_ok() {
            return Err(ImportError::Exists(target.into()));
        }
        let whole = std::path::absolute(target).map_err(unwritable)?;
        let parent = fs::canonicalize(whole.parent().unwrap_or(&whole)).map_err(unwritable)?;
        if fs::canonicalize(input).is_ok_and(|input| parent.starts_with(input)) {
            return Err(ImportError::Inside(target.into()));
        }
        let folder = TempDir::with_prefix_in("loam-import-", parent).map_err(unwritable)?;

        let blueprint =
            Blueprint { bounds, generator: GeneratorSettings::Empty, ..Blueprint::default() };
        let world = blueprint.definition().map_err(OpenError::from)?;
        let blocks = blueprint.library.types()[1..].to_vec();
        let definition = Definition { blocks, worlds: vec![world.clone()] };
        let file = SaveFile::create(&folder.path().join(NAME), &definition)?;
        let (mut store, _) = Store::new(file, Arc::new(blueprint.library), &world.name)?;
        let (world, _) = store.open_world(&world)?;
        Ok(Self { store, world, is_writing: false, target: target.into(), folder })
    }

    /// Waits until the earlier chunks are written, and begins on these.
    pub fn add(
        &mut self,
        table: Arc<BlockTable>,
        chunks: Vec<(ChunkPos, Chunk)>,
    ) -> Result<(), ImportError> {
        self.wait()?;
        let mut changes = self.world.changes();
        changes.chunks.extend(chunks.into_iter().map(|(at, chunk)| (at, chunk, Origin::Imported)));
        self.store.commit(Commit { table, worlds: vec![changes], ..Commit::default() });
        self.is_writing = true;
        Ok(())
    }

    /// Moves the save to its place, if that is still free.
    pub fn publish(mut self) -> Result<(), ImportError> {
        self.wait()?;
        let Self { store, target, folder, .. } = self;
        drop(store);
        let draft = TempPath::try_from_path(folder.path().join(NAME));
        match draft.and_then(|it| Ok(it.persist_noclobber(&target)?)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Err(ImportError::Exists(target))
            }
            outcome => outcome.map_err(|error| ImportError::Unwritable(target, error)),
        }
    }

    fn wait(&mut self) -> Result<(), ImportError> {
        if std::mem::take(&mut self.is_writing) {
            self.store.wait().ok_or(ImportError::Bug)?.1?;
        }
        Ok(())
    }
}
