//! From a description of a world, and its save, to a host or to a further grid of one.

use std::path::Path;
use std::sync::Arc;

use loam_jobs::Pool;
use loam_map::{BlockTable, BlockType, TableError, WorldBounds, starter};
use loam_protocol::{BiomeSource, GridId};
use loam_server::{BuiltLevel, GridSave, GridSetup, Host, LandSource, Storage};
use loam_store::{Definition, SaveFile, Store, StoreError, WorldDefinition};
use loam_terrain::{Generator, GeneratorSettings, SettingsError};
use serde::{Deserialize, Serialize};

/// The longest name of a world.
const MAX_NAME_BYTES: usize = 64;

/// What a world is made from. The default is the starter world.
#[derive(Clone, Debug)]
pub struct Blueprint {
    /// What saves, guests and scripts know the world by.
    pub name: String,
    /// The seed, unless the save has this world already.
    pub seed: i64,
    /// The height, unless the save has this world already.
    pub bounds: WorldBounds,
    /// The block types, if this is a game's main world. The others share those.
    pub library: BlockTable,
    /// The native generator.
    pub generator: GeneratorSettings,
    /// Whether a script reworks what the native generator makes.
    pub is_scripted: bool,
    /// What is built on the land. With `None`, it is the level that the save last had.
    pub level: Option<BuiltLevel>,
    /// If there is no save, the world ends at this height, though its land is made for the whole of `bounds`.
    pub ceiling: Option<i32>,
}

/// Why a world cannot be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The generator is at fault.
    #[error(transparent)]
    Generator(#[from] SettingsError),
    /// The save is at fault.
    #[error(transparent)]
    Save(#[from] StoreError),
    /// The block types in the save make no library.
    #[error("the save's block types are damaged: {0}")]
    Library(#[from] TableError),
    /// The generator in the save cannot be read.
    #[error("the save's generator settings are damaged: {0}")]
    Settings(#[from] serde_json::Error),
    /// The name is empty or too long.
    #[error("a world_name has 1 to {MAX_NAME_BYTES} bytes, and {0:.80?} does not")]
    BadName(String),
    /// Another of the game's worlds has the name.
    #[error("the game has a world named {0:?} already: give each its own world_name")]
    NameInUse(String),
    /// The game has no room for another world.
    #[error("a game opens at most {} worlds", GridId::MAX_COUNT)]
    TooManyWorlds,
}

/// A generator as a save has it. Chunks from equal ones are equal, unless they are scripted.
#[derive(Serialize, Deserialize)]
struct SavedGenerator {
    revision: u32,
    scripted: bool,
    native: GeneratorSettings,
}

impl Blueprint {
    /// The name of a main world that was given none.
    pub const MAIN_NAME: &str = "main";

    /// A `world` of a save as it was last opened, for a program that has no game to ask.
    pub fn of(save: &Definition, world: &WorldDefinition) -> Result<Self, OpenError> {
        let generator: SavedGenerator = serde_json::from_str(&world.generator)?;
        Ok(Self {
            name: world.name.clone(),
            seed: world.seed,
            bounds: world.bounds,
            library: BlockTable::new(save.blocks.iter().cloned())?,
            generator: generator.native,
            is_scripted: generator.scripted,
            level: None,
            ceiling: None,
        })
    }

    /// A host with this as its main world. It keeps its edits in memory, or in the save at `path`,
    /// which is made if it is missing. On failure no file is made or changed.
    pub fn open(mut self, path: Option<&Path>, pool: &Pool) -> Result<Host, OpenError> {
        self.check_name()?;
        let existing = match path.map(SaveFile::open) {
            None | Some(Err(StoreError::Missing(_))) => None,
            Some(file) => Some(file?),
        };
        if let Some(main) = existing.as_ref().and_then(|file| file.definition().worlds.first()) {
            (self.seed, self.bounds) = (main.seed, main.bounds);
        }
        let source = self.build_source()?;
        let (table, mut storage) = match path {
            None => (Arc::new(self.library.clone()), Storage::default()),
            Some(path) => {
                let blocks = self.library.types()[1..].to_vec();
                let definition = Definition { blocks, worlds: vec![self.definition()?] };
                let file = existing.map_or_else(|| SaveFile::create(path, &definition), Ok)?;
                // Placeholders come after the library's types, so the generator's blocks stay right.
                let table = Arc::new(file.table_for(self.library.clone())?);
                let (store, saved) = Store::new(file, table.clone(), &self.name)?;
                (table, Storage::new(store, saved))
            }
        };
        Ok(Host::new(self.setup(source, 0, &mut storage)?, table, storage, pool.clone()))
    }

    /// Opens this as a further world of `host`, with that one's block types and save.
    pub fn add_to(mut self, host: &mut Host) -> Result<GridId, OpenError> {
        self.check_name()?;
        let closed = host.grid_named(&self.name);
        let mut saved = host.storage.store().into_iter().flat_map(|store| store.worlds());
        let saved = saved.find(|it| it.name == self.name).map(|it| (it.seed, it.bounds));
        (self.seed, self.bounds) = match closed.map(|grid| host.grids()[grid.index()].info()) {
            Some(info) if info.is_open => return Err(OpenError::NameInUse(self.name)),
            Some(info) => (info.seed, info.bounds),
            None if host.grids().len() == GridId::MAX_COUNT => {
                return Err(OpenError::TooManyWorlds);
            }
            None => saved.unwrap_or((self.seed, self.bounds)),
        };
        self.library = BlockTable::clone(host.table());
        let source = self.build_source()?;
        host.add_block_types(self.library.types()[host.table().types().len()..].to_vec())?;
        let Some(grid) = closed else {
            let setup = self.setup(source, host.grids().len(), &mut host.storage)?;
            return Ok(host.add_grid(setup));
        };
        if let Some(store) = host.storage.store() {
            store.change_generator(&self.definition()?);
        }
        host.reopen_grid(grid, source);
        Ok(grid)
    }

    /// Adds the plain colours that the generator names to the library, and makes that generator.
    pub fn build_generator(&mut self) -> Result<Arc<dyn Generator>, SettingsError> {
        let build = |this: &Self| this.generator.build(this.seed, this.bounds, &this.library);
        match build(self) {
            Err(SettingsError::UnknownBlocks(names)) if self.library.add_colors(&names).is_ok() => {
                build(self)
            }
            outcome => outcome,
        }
    }

    fn check_name(&self) -> Result<(), OpenError> {
        match self.name.len() {
            1..=MAX_NAME_BYTES => Ok(()),
            _ => Err(OpenError::BadName(self.name.clone())),
        }
    }

    fn build_source(&mut self) -> Result<LandSource, SettingsError> {
        let generator = self.build_generator()?;
        if let Some(level) = &self.level {
            let mut colors = level.cells.unknown_to(&self.library);
            colors.retain(|name| BlockType::of_color(name).is_some());
            // Those that do not fit are left out, as any block is that the library lacks.
            _ = self.library.add_colors(&colors);
        }
        let json = self
            .generator
            .for_biomes(self.seed, self.bounds)
            .and_then(|it| serde_json::to_vec(&it).ok());
        let biomes = json.map(|json| Arc::new(BiomeSource::new(&json)));
        Ok(LandSource {
            generator,
            is_scripted: self.is_scripted,
            biomes,
            level: self.level.clone(),
        })
    }

    /// `number` is the world's place in its game, unless the save gives it another.
    fn setup(
        &self,
        source: LandSource,
        number: usize,
        storage: &mut Storage,
    ) -> Result<GridSetup, OpenError> {
        let definition = self.definition()?;
        let opened = storage.store().map(|store| store.open_world(&definition)).transpose()?;
        let save = opened.map(|(store, records)| GridSave { store, records });
        let mut saved = storage.store().into_iter().flat_map(|store| store.worlds());
        let [min_y, max_y] = self.bounds.into();
        let cut = self
            .ceiling
            .filter(|_| save.is_none())
            .map(|it| WorldBounds::new(min_y, it.clamp(min_y, max_y)));
        Ok(GridSetup {
            name: (*self.name).into(),
            number: saved.position(|world| world.name == self.name).unwrap_or(number) as u16,
            seed: self.seed,
            bounds: cut.and_then(Result::ok).unwrap_or(self.bounds),
            source,
            save,
        })
    }

    /// The world as a save notes it.
    pub fn definition(&self) -> serde_json::Result<WorldDefinition> {
        let (revision, native) = (GeneratorSettings::REVISION, self.generator.clone());
        let generator = SavedGenerator { revision, scripted: self.is_scripted, native };
        let generator = serde_json::to_string(&generator)?;
        Ok(WorldDefinition {
            name: self.name.clone(),
            seed: self.seed,
            bounds: self.bounds,
            generator,
        })
    }
}

impl Default for Blueprint {
    fn default() -> Self {
        Self {
            name: Self::MAIN_NAME.into(),
            seed: 0,
            bounds: WorldBounds::default(),
            library: starter::table(),
            generator: GeneratorSettings::default(),
            is_scripted: false,
            level: None,
            ceiling: None,
        }
    }
}
