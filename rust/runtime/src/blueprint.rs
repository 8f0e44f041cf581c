//! From a description of a world, and its save, to a server.

use std::path::Path;
use std::sync::Arc;

use loam_jobs::Pool;
use loam_map::{BlockTable, Map, TableError, WorldBounds, starter};
use loam_server::{Save, Server, Source};
use loam_store::{Definition, SaveFile, Store, StoreError, WorldDefinition};
use loam_terrain::{Generator, GeneratorSettings, SettingsError};
use serde::{Deserialize, Serialize};

/// What a world is made from. The default is the starter world.
#[derive(Clone, Debug)]
pub struct Blueprint {
    /// A save's own wins.
    pub seed: i64,
    /// A save's own win.
    pub bounds: WorldBounds,
    /// The block types.
    pub library: BlockTable,
    /// The native generator.
    pub generator: GeneratorSettings,
    /// Whether a script reworks what that makes.
    pub is_scripted: bool,
}

/// Why a world cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// Its generator is at fault.
    #[error(transparent)]
    Generator(#[from] SettingsError),
    /// Its save is.
    #[error(transparent)]
    Save(#[from] StoreError),
    /// The block types in its save make no library.
    #[error("the save's block types are damaged: {0}")]
    Library(#[from] TableError),
    /// The generator in its save cannot be read.
    #[error("the save's generator settings are damaged: {0}")]
    Settings(#[from] serde_json::Error),
}

/// A generator as a save has it. Chunks from equal ones are equal, unless they are scripted.
#[derive(Serialize, Deserialize)]
struct SavedGenerator {
    revision: u32,
    scripted: bool,
    native: GeneratorSettings,
}

impl Blueprint {
    /// The world that a save was last opened as, for a program that has no game to ask.
    pub fn of(definition: &Definition, world: &WorldDefinition) -> Result<Self, OpenError> {
        let generator: SavedGenerator = serde_json::from_str(&world.generator)?;
        Ok(Self {
            seed: world.seed,
            bounds: world.bounds,
            library: BlockTable::new(definition.blocks.iter().cloned())?,
            generator: generator.native,
            is_scripted: generator.scripted,
        })
    }

    /// A server that keeps its edits in memory, or in the save at `path`, which is made if it is
    /// missing. On failure no file is made or changed.
    pub fn open(self, path: Option<&Path>, pool: &Pool) -> Result<Server, OpenError> {
        self.open_world(path, None, pool)
    }

    /// A server for the save's world called `name`, or else for its main world.
    pub fn open_world(
        mut self,
        path: Option<&Path>,
        name: Option<&str>,
        pool: &Pool,
    ) -> Result<Server, OpenError> {
        let existing = match path.map(SaveFile::open) {
            None | Some(Err(StoreError::Missing(_))) => None,
            Some(file) => Some(file?),
        };
        let mut own_name = name.unwrap_or("main").to_owned();
        if let Some(file) = &existing {
            let world = name.map_or(Ok(file.main_world()), |name| file.world(name))?.definition();
            (self.seed, self.bounds, own_name) = (world.seed, world.bounds, world.name.clone());
        }
        let generator = self.build_generator()?;
        let source = Source { generator, is_scripted: self.is_scripted };
        let Some(path) = path else {
            let map = Map::new(self.bounds, Arc::new(self.library));
            return Ok(Server::new(map, self.seed, source, None, pool));
        };

        let definition = self.definition(own_name)?;
        let file = existing.map_or_else(|| SaveFile::create(path, &definition), Ok)?;
        // Placeholders come after the library's types, so the generator's blocks stay right.
        let table = Arc::new(file.table_for(self.library)?);
        let main_name = file.definition().worlds[0].name.clone();
        let (mut store, game) = Store::new(file, table.clone(), &main_name)?;
        let (world, records) = store.open_world(&definition.worlds[0])?;
        let save = Save { store, world_data: game.world_data, world, records };
        Ok(Server::new(Map::new(self.bounds, table), self.seed, source, Some(save), pool))
    }

    /// Adds the plain colours that the generator names to the library, and makes that.
    pub fn build_generator(&mut self) -> Result<Arc<dyn Generator>, SettingsError> {
        let build = |this: &Self| this.generator.build(this.seed, this.bounds, &this.library);
        match build(self) {
            Err(SettingsError::UnknownBlocks(names)) if self.library.add_colors(&names).is_ok() => {
                build(self)
            }
            outcome => outcome,
        }
    }

    fn definition(&self, name: String) -> serde_json::Result<Definition> {
        let (revision, native) = (GeneratorSettings::REVISION, self.generator.clone());
        let generator = SavedGenerator { revision, scripted: self.is_scripted, native };
        let generator = serde_json::to_string(&generator)?;
        Ok(Definition {
            blocks: self.library.types()[1..].to_vec(),
            worlds: vec![WorldDefinition { name, seed: self.seed, bounds: self.bounds, generator }],
        })
    }
}

impl Default for Blueprint {
    fn default() -> Self {
        Self {
            seed: 0,
            bounds: WorldBounds::default(),
            library: starter::table(),
            generator: GeneratorSettings::default(),
            is_scripted: false,
        }
    }
}
