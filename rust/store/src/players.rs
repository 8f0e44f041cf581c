//! A player as a row: a list of parts, each of which is a kind, a length and some bytes.

use loam_map::{BlockData, Cell, Position};

use crate::WorldDefinition;
use crate::definition::find_world;

const PLACE: u8 = 0;
const DATA: u8 = 1;
const OBJECT: u8 = 2;
const FACING: u8 = 3;

/// What a save keeps of one player. A player with no place, data or object is removed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SavedPlayer {
    /// What the player is known by from one visit to the next.
    pub key: String,
    /// The name of the world that the player was last in, and where. A place in a world that the
    /// save does not have is not stored.
    pub place: Option<(String, Position)>,
    /// The player's turn about Y in that place, in radians.
    pub facing: f32,
    /// The game's data for the player, which this crate does not look into.
    pub data: BlockData,
    /// The player's object, which this crate does not look into.
    pub object: BlockData,
}

impl SavedPlayer {
    pub(crate) fn encode(&self, worlds: &[WorldDefinition]) -> Vec<u8> {
        let place = self.place.as_ref().and_then(|(world, at)| encode_place(world, *at, worlds));
        let is_turned = place.is_some() && self.facing.is_normal();
        let facing = if is_turned { &self.facing.to_le_bytes()[..] } else { &[] };
        let (place, mut row) = (place.unwrap_or_default(), Vec::new());
        for (kind, part) in
            [(PLACE, &place[..]), (DATA, &self.data), (OBJECT, &self.object), (FACING, facing)]
        {
            if !part.is_empty() {
                row.push(kind);
                row.extend((part.len() as u32).to_le_bytes());
                row.extend(part);
            }
        }
        row
    }

    pub(crate) fn decode(key: &str, mut row: &[u8], worlds: &[WorldDefinition]) -> Option<Self> {
        let mut player = Self { key: key.into(), ..Self::default() };
        while let Some((&kind, rest)) = row.split_first() {
            let (&length, rest) = rest.split_first_chunk()?;
            let part;
            (part, row) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
            match kind {
                PLACE => player.place = Some(decode_place(part, worlds)?),
                DATA => player.data = part.into(),
                OBJECT => player.object = part.into(),
                FACING if player.place.is_some() => {
                    let facing = f32::from_le_bytes(part.try_into().ok()?);
                    player.facing = facing.is_normal().then_some(facing)?;
                }
                _ => return None,
            }
        }
        Some(player)
    }
}

/// The world goes by its number, since the main world may be opened under another name.
fn encode_place(world: &str, position: Position, worlds: &[WorldDefinition]) -> Option<Vec<u8>> {
    let world = find_world(worlds, world).filter(|_| position.is_valid())?;
    let mut bytes = u32::from(world.0).to_le_bytes().to_vec();
    bytes.extend(position.cell.to_array().into_iter().flat_map(i32::to_le_bytes));
    bytes.extend(position.offset.to_array().into_iter().flat_map(f32::to_le_bytes));
    Some(bytes)
}

fn decode_place(bytes: &[u8], worlds: &[WorldDefinition]) -> Option<(String, Position)> {
    let (&[world, x, y, z, east, up, south], []) = bytes.as_chunks() else { return None };
    let position = Position {
        cell: Cell::from([x, y, z].map(i32::from_le_bytes)),
        offset: [east, up, south].map(f32::from_le_bytes).into(),
    };
    let world = worlds.get(u32::from_le_bytes(world) as usize)?;
    position.is_valid().then(|| (world.name.clone(), position))
}
