//! Some layers of a column, on their way into the map.

use loam_map::{
    Block, Chunk, ChunkPos, ColumnPos, Layers, MAX_COLUMN_DATA_BYTES, Map, Mask, WorldBounds,
};
use loam_store::{StoredChunk, StoredColumn};
use loam_terrain::{Generated, GeneratedObject, GenerationError, Generator};

use super::persistence::Persistence;

/// Laying a level on one chunk takes about as long as this many edits.
const LEVEL_WEIGHT: usize = 8;

pub(crate) struct IncomingColumn {
    pub position: ColumnPos,
    /// The layers, the highest first.
    slots: Vec<Slot>,
    /// How many slots, from the first, a script has seen or has no need to.
    scripted: usize,
    /// What the generator put in those layers, whether or not they are new.
    objects: Vec<GeneratedObject>,
}

struct Slot {
    position: ChunkPos,
    chunk: Chunk,
    is_generated: bool,
    /// What the generator makes of an edited chunk that a level is new to.
    land: Option<Chunk>,
    /// What the save had, without its chunk.
    stored: StoredChunk,
}

impl IncomingColumn {
    /// Decodes what is `stored`, and generates the rest. This is a worker's job. A level is new to the layers that are `built_on`.
    pub fn new(
        position: ColumnPos,
        layers: Layers,
        stored: Option<StoredColumn>,
        built_on: &[i32],
        generator: &dyn Generator,
        bounds: WorldBounds,
    ) -> Result<Self, GenerationError> {
        let mut stored = stored.map(|column| column.decode(bounds)).unwrap_or_default().into_iter();
        let slot = |layer| {
            let mut stored = stored.next().unwrap_or_default();
            let (is_generated, chunk) = (stored.chunk.is_none(), stored.chunk.take());
            Slot {
                position: position.chunk(layer),
                chunk: chunk.unwrap_or(Chunk::AIR),
                is_generated,
                land: (!is_generated && stored.is_edited && built_on.contains(&layer))
                    .then_some(Chunk::AIR),
                stored,
            }
        };
        let mut slots: Vec<Slot> = layers.iter().rev().map(slot).collect();
        let missing = slots
            .iter()
            .filter(|slot| slot.is_generated || slot.land.is_some())
            .map(|it| it.position.cells().layers());
        let mut objects = Vec::new();
        if let Some(missing) = missing.reduce(Layers::hull) {
            let Generated { chunks, objects: found } = generator.generate(position, missing)?;
            objects = found;
            let from_first = slots.iter_mut().skip((layers.top - missing.top) as usize);
            for (slot, chunk) in from_first.zip(chunks) {
                if let Some(generated) = slot.generated() {
                    *generated = chunk;
                }
            }
        }
        Ok(Self { position, slots, scripted: 0, objects })
    }

    /// Fails if new blocks bring more data than a column may have.
    pub fn check_data(&self, map: &Map) -> Result<(), GenerationError> {
        let bytes = |is_generated| {
            self.slots
                .iter()
                .filter(move |it| it.is_generated == is_generated)
                .map(|it| it.chunk.data_bytes())
        };
        let old = || {
            bytes(false).chain(map.column(self.position).map(|it| it.data_bytes())).sum::<usize>()
        };
        match bytes(true).sum::<usize>() {
            new @ 1.. if new + old() > MAX_COLUMN_DATA_BYTES => Err(GenerationError(format!(
                "the generator gives the column at {} more than {MAX_COLUMN_DATA_BYTES} bytes of block data",
                self.position.chunk(0).origin()
            ))),
            _ => Ok(()),
        }
    }

    /// The next generated chunk that a script has not reworked.
    pub fn unscripted(&mut self) -> Option<(ChunkPos, &mut Chunk)> {
        let is_stored = |it: &&Slot| !it.is_generated && it.land.is_none();
        self.scripted += self.slots[self.scripted..].iter().take_while(is_stored).count();
        let slot = self.slots.get_mut(self.scripted)?;
        Some((slot.position, slot.generated()?))
    }

    pub fn note_scripted(&mut self) {
        self.scripted += 1;
    }

    /// The chunks as they would be loaded, but for what a generator's script would do to them.
    pub fn preview(self, map: &Map, persistence: &Persistence) -> Vec<(ChunkPos, Chunk)> {
        let current = |Slot { position, mut chunk, stored, is_generated, .. }| {
            if let Some(level) =
                persistence.built.level.as_ref().filter(|it| is_generated && !it.is_empty())
            {
                chunk = level.lay(position, &chunk, map.table());
            }
            (position, persistence.unsaved.preview(position, chunk, &stored.edits, map))
        };
        self.slots.into_iter().map(current).collect()
    }

    /// Applies the level and the edits that waited for the column, and loads it. Gives about how many edits that came to.
    /// `generate` is for a chunk that the level has reached since the column set out.
    pub fn admit(
        mut self,
        map: &mut Map,
        persistence: &mut Persistence,
        is_for_guests: bool,
        generate: impl Fn(ChunkPos) -> Option<Chunk>,
    ) -> usize {
        let (world, mut replayed) = (map.bounds(), 0);
        let settle = |Slot { position, mut chunk, is_generated, mut land, mut stored }| {
            clear_void(&mut chunk, position, world);
            if is_generated || !stored.is_edited {
                land = Some(chunk.clone());
            }
            let is_new =
                is_generated && stored.damage.is_none() && !persistence.unsaved.has_chunk(position);
            let mut has_objects = false;
            for object in self
                .objects
                .extract_if(.., |it| is_new && position.cells().contains(it.position.cell))
            {
                persistence.newcomers.add(object);
                has_objects = true;
            }
            let mut follow_level = |chunk: &mut Chunk, persistence: &mut Persistence| {
                let land = || {
                    let mut land = land.take().or_else(|| generate(position))?;
                    clear_void(&mut land, position, world);
                    Some(land)
                };
                let piece = persistence.follow_level(position, chunk, map, land)?;
                piece.write_over(chunk);
                clear_void(chunk, position, world);
                Some(LEVEL_WEIGHT)
            };
            // The edits that waited were made to the level as the chunk last had it, or else as it is now.
            let is_level_first =
                !persistence.has_foundation(position) && !persistence.unsaved.has_chunk(position);
            let mut built = None;
            match persistence.built.level.as_ref().filter(|_| stored.damage.is_some()) {
                // What stands in for a damaged chunk is not saved.
                Some(level) if is_generated => chunk = level.lay(position, &chunk, map.table()),
                None if is_level_first => built = follow_level(&mut chunk, persistence),
                _ => {}
            }
            let edits = persistence.unsaved.restore(
                position,
                &mut chunk,
                &mut stored,
                map,
                &mut persistence.drops,
            );
            if !is_level_first && stored.damage.is_none() {
                built = follow_level(&mut chunk, persistence);
            }
            replayed += edits.unwrap_or(0) + built.unwrap_or(0);
            match stored.damage {
                Some(cause) => persistence.note_damaged(position, cause),
                // If only one of the two were kept, the objects would be lost or come again.
                None if has_objects => persistence.unsaved.pin(position),
                None if is_generated && !persistence.unsaved.is_altered(position) => {
                    persistence.note_generated(position, &chunk, is_for_guests)
                }
                None => {}
            }
            chunk
        };
        let chunks = self.slots.into_iter().map(settle).collect();
        map.load(self.position, chunks);
        replayed
    }
}

impl Slot {
    /// Where the generator's chunk goes, if that is wanted.
    fn generated(&mut self) -> Option<&mut Chunk> {
        if self.is_generated { Some(&mut self.chunk) } else { self.land.as_mut() }
    }
}

/// Empties the cells of the chunk at `position` that are above or below the `world`.
pub(super) fn clear_void(chunk: &mut Chunk, position: ChunkPos, world: WorldBounds) {
    if world.is_void(position.origin().y) || world.is_void(position.cells().max().y) {
        chunk.fill(&!Mask::of_box(position, world.cells()), Block::AIR);
    }
}
