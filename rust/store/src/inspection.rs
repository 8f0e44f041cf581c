//! Reading all of something in a save, for tools and for opening a game.

use std::sync::Arc;

use loam_map::{BlockTable, ColumnPos, RecordKind, Region};

use crate::block_numbers::BlockNumbers;
use crate::definition::find_world;
use crate::key::{Key, WorldId};
use crate::regions::{self, RegionList, StoredRecords};
use crate::values::Namespace;
use crate::{SaveFile, SavedPlayer, StoreError, StoredColumn, WorldData, WorldDefinition, rows};

/// What a save holds for the game as a whole.
#[derive(Clone, Debug, Default)]
pub struct SavedGame {
    /// The game's values by name.
    pub world_data: WorldData,
    /// The players, in the order of their keys.
    pub players: Vec<SavedPlayer>,
    /// The keys of the players that cannot be read.
    pub damaged_players: Vec<String>,
}

/// Facts about a save as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    /// The format of the file.
    pub format: u32,
    /// Damaged rows that were set aside before being written over.
    pub rows_set_aside: i64,
    /// The size of the database.
    pub bytes: i64,
}

/// How much land one world of a save holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorldSummary {
    /// Stored chunks.
    pub chunks: i64,
    /// Stored chunks that were edited.
    pub edited_chunks: i64,
    /// Edits that wait for their chunks, counting each once for each chunk.
    pub waiting_edits: i64,
}

/// One world of a [`SaveFile`], to be read.
#[derive(Clone, Copy)]
pub struct SavedWorld<'a> {
    file: &'a SaveFile,
    id: WorldId,
}

impl SaveFile {
    /// Every world, the main one first.
    pub fn worlds(&self) -> impl Iterator<Item = SavedWorld<'_>> {
        (0..self.definition.worlds.len() as u16)
            .map(|id| SavedWorld { file: self, id: WorldId(id) })
    }

    /// The world that every save has.
    pub fn main_world(&self) -> SavedWorld<'_> {
        SavedWorld { file: self, id: WorldId::MAIN }
    }

    /// The world of that name. The error lists the names that there are.
    pub fn world(&self, name: &str) -> Result<SavedWorld<'_>, StoreError> {
        let worlds = &self.definition.worlds;
        let id = find_world(worlds, name).ok_or_else(|| {
            let names = worlds.iter().map(|world| world.name.clone()).collect();
            StoreError::UnknownWorld(self.database.path.clone(), name.into(), names)
        })?;
        Ok(SavedWorld { file: self, id })
    }

    /// Reads the game's values.
    pub fn world_data(&self) -> Result<WorldData, StoreError> {
        self.values(Namespace::WorldData)
    }

    /// Reads the game's values and its players.
    pub fn game(&self) -> Result<SavedGame, StoreError> {
        let WorldData { values, damaged: mut damaged_players } = self.values(Namespace::Players)?;
        let mut players = Vec::new();
        for (key, row) in values {
            match SavedPlayer::decode(&key, &row, &self.definition.worlds) {
                Some(player) => players.push(player),
                None => damaged_players.push(key),
            }
        }
        Ok(SavedGame { world_data: self.world_data()?, players, damaged_players })
    }

    /// Reads the facts about the whole file.
    pub fn summary(&self) -> Result<Summary, StoreError> {
        Ok(Summary {
            format: self.database.format()?,
            rows_set_aside: self.number("SELECT count(*) FROM damaged")?,
            bytes: self.number("PRAGMA page_count")? * self.number("PRAGMA page_size")?,
        })
    }

    /// What SQLite finds wrong with the file's own structure.
    pub fn structural_damage(&self) -> Result<Vec<String>, StoreError> {
        self.database.structural_damage()
    }

    fn values(&self, namespace: Namespace) -> Result<WorldData, StoreError> {
        self.database.read(|sql| Ok(namespace.read(sql)?))
    }

    fn number(&self, query: &str) -> Result<i64, StoreError> {
        self.database.read(|sql| Ok(sql.query_row(query, [], |row| row.get(0))?))
    }
}

impl<'a> SavedWorld<'a> {
    /// The world's name, seed, bounds and generator.
    pub fn definition(self) -> &'a WorldDefinition {
        &self.file.definition.worlds[self.id.index()]
    }

    /// Counts the world's land.
    pub fn summary(self) -> Result<WorldSummary, StoreError> {
        let [first, last] = self.id.keys();
        let count = |rows: &str| {
            self.file.number(&format!("SELECT count(*) FROM {rows} key BETWEEN {first} AND {last}"))
        };
        Ok(WorldSummary {
            chunks: count("chunks WHERE")?,
            edited_chunks: count("chunks WHERE generator = 0 AND")?,
            waiting_edits: count("edits WHERE")?,
        })
    }

    /// Reads the world's own named records.
    pub fn records(self) -> Result<WorldData, StoreError> {
        self.file.values(Namespace::Records(self.id))
    }

    /// Lists the world's objects, scheduled messages and awake chunks.
    pub fn regions(self) -> Result<RegionList, StoreError> {
        regions::list(&self.file.database, self.id)
    }

    /// Reads one region's records of one kind.
    pub fn read_region(
        self,
        kind: RecordKind,
        region: Region,
    ) -> Result<StoredRecords, StoreError> {
        regions::read(&self.file.database, regions::key(self.id, kind, region))
    }

    /// Every column that has a chunk or a waiting edit.
    pub fn columns(self) -> Result<Vec<ColumnPos>, StoreError> {
        self.file.database.read(|sql| {
            let mut query = sql.prepare(
                "SELECT id FROM columns WHERE id BETWEEN ?1 >> 12 AND ?2 >> 12
                UNION SELECT key >> 12 FROM edits WHERE key BETWEEN ?1 AND ?2",
            )?;
            let columns = query.query_map(self.id.keys(), |row| row.get(0).map(Key::column_of))?;
            Ok(columns.collect::<Result<_, _>>()?)
        })
    }

    /// A function that reads a whole column, as blocks of `table`, which is from
    /// [`SaveFile::table_for`].
    pub fn column_reader(
        self,
        table: Arc<BlockTable>,
    ) -> impl Fn(ColumnPos) -> Result<StoredColumn, StoreError> {
        let numbers = Arc::new(BlockNumbers::new(self.file.saved_names.clone(), table));
        let (world, layers) = (self.id, self.definition().bounds.layers());
        move |position| {
            let rows = rows::read(self.file, world, position, layers)?;
            Ok(StoredColumn { world, position, layers, rows, numbers: numbers.clone() })
        }
    }
}
