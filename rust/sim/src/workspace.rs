//! One chunk's job: the chunk that it may write, and the messages for all else.

use loam_map::{Block, Cell, Chunk, ChunkPos, Face, LocalCell, Mask};

use crate::Event;
use crate::jobs::Message;
use crate::moves::{Manner, Move, is_swept};
use crate::nature::Nature;
use crate::scene::{Lights, Reader, Scene};

pub(crate) struct Workspace<'a> {
    pub scene: &'a Scene,
    pub nature: &'a Nature,
    pub position: ChunkPos,
    /// Its next state.
    pub chunk: Chunk,
    pub messages: Vec<Message>,
    pub lights: Lights,
    others: Reader<'a>,
}

impl<'a> Workspace<'a> {
    pub fn new(scene: &'a Scene, position: ChunkPos, chunk: Chunk) -> Self {
        let (nature, others) = (&*scene.stage.nature, scene.reader());
        Self {
            scene,
            nature,
            position,
            chunk,
            messages: Vec::new(),
            lights: Lights::default(),
            others,
        }
    }

    /// Its own cells as they now are, and other active ones as they were.
    #[inline]
    pub fn get(&mut self, cell: Cell) -> Option<Block> {
        if self.owns(cell) {
            Some(self.chunk.get(LocalCell::of(cell)))
        } else {
            self.others.get(cell)
        }
    }

    /// For one of its own cells.
    #[inline]
    pub fn set(&mut self, cell: Cell, block: Block) {
        self.chunk.set(LocalCell::of(cell), block);
    }

    #[inline]
    pub fn owns(&self, cell: Cell) -> bool {
        ChunkPos::of(cell) == self.position && !self.is_void(cell)
    }

    #[inline]
    pub fn is_void(&self, cell: Cell) -> bool {
        self.others.is_void(cell)
    }

    /// Its cells with an active neighbour that passes `test`, towards any of `faces`.
    pub fn beside(&self, faces: &[Face], test: impl Fn(Block) -> bool) -> Mask {
        let (own, mut found) = (self.chunk.mask_where(&test), Mask::EMPTY);
        for &face in faces {
            let next = self.scene.chunk(ChunkPos(self.position.0 + face.normal()));
            found |= &own.beside(face, &next.map_or(Mask::EMPTY, |next| next.mask_where(&test)));
        }
        found
    }

    /// Makes a move from one of its own cells, or asks for it. Returns whether it can be made.
    #[inline]
    pub fn try_move(&mut self, from: Cell, to: Cell, manner: Manner) -> bool {
        let (moving, Some(there)) = (self.chunk.get(LocalCell::of(from)), self.get(to)) else {
            return false;
        };
        let Some([left, arrived]) = manner.outcome(moving, there, self.nature) else {
            return false;
        };
        if !self.owns(to) || self.chunk.data(LocalCell::of(from)).is_some() {
            self.messages.push(Message::Move(Move { from, to, manner }));
            return true;
        }
        if is_swept(there, self.nature) {
            self.tell(Event::Dropped(to, there));
        }
        self.set(from, left);
        self.set(to, arrived);
        true
    }

    pub fn tell(&mut self, event: Event) {
        self.messages.push(Message::Tell(Box::new(event)));
    }
}
