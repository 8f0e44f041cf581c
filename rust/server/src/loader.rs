//! Loading what is wanted, nearest first, and unloading the rest.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use loam_jobs::{Lane, Pool, Priority, Ticket};
use loam_map::{Block, Chunk, ChunkPos, ColumnPos, Layers, Map, Mask};
use loam_protocol::PeerId;
use loam_terrain::Generator;
use rustc_hash::FxHashMap;

use crate::archive::Archive;

/// Where new chunks come from.
#[derive(Clone)]
pub struct Source {
    /// Runs on the workers.
    pub generator: Arc<dyn Generator>,
    /// Whether each chunk then goes to a script on the main thread, as a [`ScriptTask`].
    pub is_scripted: bool,
}

/// A generated chunk for a script to rework.
#[derive(Clone, Debug)]
pub struct ScriptTask {
    /// Where it is.
    pub position: ChunkPos,
    /// Its blocks.
    pub chunk: Chunk,
}

pub(crate) struct Loader {
    source: Source,
    claims: BTreeMap<PeerId, Claim>,
    /// How many claims each column is in.
    holders: FxHashMap<ColumnPos, u32>,
    /// Columns that lost their last holder since the last step.
    released: Vec<ColumnPos>,
    /// Columns whose next layers are being generated or scripted.
    underway: FxHashMap<ColumnPos, Ticket>,
    lane: Lane<Generated>,
    unscripted: VecDeque<Generated>,
    /// Whose turn was the last, so that no claim waits for another to be done.
    last_served: PeerId,
}

/// What one peer wants.
struct Claim {
    columns: Vec<ColumnPos>,
    /// With the layer that each must reach, the nearest first.
    unloaded: VecDeque<(ColumnPos, i32)>,
}

struct Generated {
    position: ColumnPos,
    top: i32,
    /// The highest first.
    chunks: Vec<Chunk>,
    scripted: usize,
}

impl Loader {
    pub fn new(source: Source, pool: &Pool) -> Self {
        Self {
            source,
            claims: BTreeMap::new(),
            holders: FxHashMap::default(),
            released: Vec::new(),
            underway: FxHashMap::default(),
            lane: Lane::new(pool),
            unscripted: VecDeque::new(),
            last_served: 0,
        }
    }

    /// Replaces what `peer` wants with `wanted`, which has the nearest first.
    pub fn claim(&mut self, peer: PeerId, wanted: &[(ColumnPos, Layers)]) {
        let claim = Claim {
            columns: wanted.iter().map(|&(position, _)| position).collect(),
            unloaded: wanted.iter().map(|&(position, layers)| (position, layers.bottom)).collect(),
        };
        for &position in &claim.columns {
            *self.holders.entry(position).or_default() += 1;
        }
        let old = if wanted.is_empty() {
            self.claims.remove(&peer)
        } else {
            self.claims.insert(peer, claim)
        };
        for position in old.into_iter().flat_map(|old| old.columns) {
            let holders = self.holders.entry(position).and_modify(|count| *count -= 1).or_default();
            if *holders == 0 {
                self.holders.remove(&position);
                self.released.push(position);
            }
        }
    }

    /// Returns the columns that it unloaded.
    pub fn step(&mut self, map: &mut Map, archive: &mut Archive) -> Vec<ColumnPos> {
        let mut released = std::mem::take(&mut self.released);
        released.retain(|position| !self.holders.contains_key(position));
        for &position in &released {
            self.underway.remove(&position);
            if let Some(column) = map.unload(position) {
                archive.keep(position, &column);
            }
        }
        self.unscripted.retain(|generated| self.underway.contains_key(&generated.position));

        while let Some(generated) = self.lane.collect() {
            if self.source.is_scripted {
                self.unscripted.push_back(generated);
            } else {
                self.admit(generated, map, archive);
            }
        }
        self.generate_more(map);
        released
    }

    /// How many columns are yet to be loaded, counting some twice where claims overlap.
    pub fn backlog(&self) -> usize {
        self.claims.values().map(|claim| claim.unloaded.len()).sum()
    }

    pub fn next_script_task(&self) -> Option<ScriptTask> {
        let next = self.unscripted.front()?;
        Some(ScriptTask {
            position: next.next_to_script(),
            chunk: next.chunks[next.scripted].clone(),
        })
    }

    pub fn finish_script_task(&mut self, task: ScriptTask, map: &mut Map, archive: &mut Archive) {
        let next = self.unscripted.front_mut();
        let Some(next) = next.filter(|next| next.next_to_script() == task.position) else { return };
        next.chunks[next.scripted] = task.chunk;
        next.scripted += 1;
        if let Some(done) = self.unscripted.pop_front_if(|next| next.scripted == next.chunks.len())
        {
            self.admit(done, map, archive);
        }
    }

    fn admit(&mut self, generated: Generated, map: &mut Map, archive: &mut Archive) {
        let Generated { position, top, mut chunks, .. } = generated;
        let world = map.bounds();
        for (chunk, layer) in chunks.iter_mut().zip((i32::MIN..=top).rev()) {
            let at = position.chunk(layer);
            if world.is_void(at.origin().y) || world.is_void(at.cells().max().y) {
                chunk.fill(&!Mask::of_box(at, world.cells()), Block::AIR);
            }
            archive.restore(at, chunk, map);
        }
        self.underway.remove(&position);
        map.load(position, chunks);
    }

    /// Gives each claim one column in turn, while the workers have room.
    fn generate_more(&mut self, map: &Map) {
        for claim in self.claims.values_mut() {
            claim.unloaded.retain(|&(position, layer)| !map.reaches(position, layer));
        }
        let mut turns: VecDeque<(PeerId, usize)> =
            self.claims.keys().map(|&peer| (peer, 0)).collect();
        turns.rotate_left(turns.iter().take_while(|(peer, _)| *peer <= self.last_served).count());

        // A script is slow, and what queues for it cannot be reordered when a viewer moves.
        const MAX_AHEAD_OF_SCRIPT: usize = 16;
        let is_full = |loader: &Self| {
            loader.lane.room() == 0
                || (loader.source.is_scripted && loader.underway.len() >= MAX_AHEAD_OF_SCRIPT)
        };
        while let Some((peer, next)) = turns.pop_front().filter(|_| !is_full(self)) {
            let Some(&(position, bottom)) = self.claims[&peer].unloaded.get(next) else { continue };
            if !self.underway.contains_key(&position) {
                self.generate(
                    position,
                    Layers { bottom, top: map.loaded_layers(position).bottom - 1 },
                );
                self.last_served = peer;
            }
            turns.push_back((peer, next + 1));
        }
    }

    fn generate(&mut self, position: ColumnPos, layers: Layers) {
        let generator = self.source.generator.clone();
        let ticket = self.lane.spawn(Priority::Generate, move || {
            let chunks = generator.generate(position, layers);
            Generated { position, top: layers.top, chunks, scripted: 0 }
        });
        self.underway.insert(position, ticket);
    }
}

impl Generated {
    fn next_to_script(&self) -> ChunkPos {
        self.position.chunk(self.top - self.scripted as i32)
    }
}
