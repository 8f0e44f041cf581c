//! `LoamStructure`, and the resources that it lists.

use std::sync::Arc;

use godot::classes::IResource;
use godot::prelude::*;
use loam_map::{Position, Volume};
use loam_terrain::{Connector, GeneratedObject, Layout, Piece, Placement, Structure};

use super::terrain_parts::read_all;
use super::{List, LoamVolume, assign_lists};
use crate::convert::{ToLoam, strings};
use crate::failure::Failure;
use crate::plain;
use crate::threads::Locked;

/// Something built that a generator scatters over its land: one `LoamVolume`, or pieces that make a village or a dungeon.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamStructure {
    /// The name by which `LoamWorld.find_structures` finds it.
    #[export]
    name: StringName,
    /// The structure's blocks, at most 64 cells a side, unless it has `pieces`. Its blank cells leave the terrain alone.
    #[export]
    volume: Option<Gd<LoamVolume>>,
    /// How many of each volume's lowest layers are in the ground. Below 0, it floats.
    #[export(range = (-256.0, 256.0))]
    sink: i32,
    /// Whether each copy is put down as Luanti would: its cells and layers by the chances in their `.mts` file, and
    /// only into air unless they are forced. Otherwise every cell is put down.
    #[export]
    by_chance: bool,

    /// Where it is, as to the highest ground: one of the `PLACEMENT_` constants.
    #[export_group(name = "Place")]
    #[export(enum = (Ground, Buried, Floating))]
    placement: i32,
    /// The lowest Y at which a buried or floating copy begins.
    #[export]
    #[init(val = Layout::default().min_y)]
    min_y: i32,
    /// The highest Y at which a buried or floating copy begins.
    #[export]
    #[init(val = Layout::default().max_y)]
    max_y: i32,
    /// The side of the square plots in each of which at most one copy begins. A plot is never narrower than
    /// the first piece, or than half of `radius`.
    #[export(range = (4.0, 65536.0, exp))]
    #[init(val = 96)]
    spacing: i32,
    /// No copy reaches within this many cells of X = Z = 0, which leaves room for a `LoamLevel` where players begin.
    #[export(range = (0.0, 65535.0, exp))]
    start_clearance: i32,
    /// The chance that a plot has a copy, if the ground suits it.
    #[export(range = (0.0, 1.0))]
    #[init(val = 0.5)]
    chance: f32,
    /// Whether each copy is given a random number of quarter turns about Y.
    #[export]
    #[init(val = true)]
    random_yaw: bool,
    /// The names of the biomes that have the structure. With none, all do.
    #[export]
    biomes: PackedStringArray,

    /// What the structure is put together from: at most 256. Each copy begins with the first, and others join on at their
    /// connectors for as long as they fit.
    #[export_group(name = "Pieces")]
    #[export]
    pieces: List<LoamPiece>,
    /// How far the pieces may reach from the middle of the first, along X and along Z.
    #[export(range = (8.0, 256.0))]
    #[init(val = Layout::default().radius)]
    radius: i32,
    /// A copy that finds room for fewer pieces is left out.
    #[export(range = (1.0, 256.0))]
    #[init(val = Layout::default().min_pieces)]
    min_pieces: i32,
    /// Once a copy has this many pieces, it gets only those whose `weight` is 0, up to as many again.
    #[export(range = (1.0, 256.0))]
    #[init(val = Layout::default().max_pieces)]
    max_pieces: i32,
}

/// A part of a `LoamStructure`, such as a house, a room or a stretch of road.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamPiece {
    /// The piece's blocks with their data, at most 64 cells a side. Its blank cells leave the terrain alone, so a room
    /// needs air in it.
    #[export]
    volume: Option<Gd<LoamVolume>>,
    /// Where the piece joins others: at most 64.
    #[export]
    connectors: List<LoamConnector>,
    /// How likely the piece is to be tried first, as against the others that could join there. At 0 it is tried only when
    /// nothing else fits, as a wall that closes a corridor is.
    #[export(range = (0.0, 100.0, 0.01, or_greater))]
    #[init(val = 1.0)]
    weight: f32,
    /// The most of this piece in one copy of the structure. At 0 there is no limit.
    #[export(range = (0.0, 256.0))]
    max_count: i32,
    /// Whether each X and Z of the piece lies on the ground there, as a road does. It is then left out where the ground
    /// is too steep to walk. It has no effect on a buried or floating structure.
    #[export]
    follows_ground: bool,
    /// What goes down from the piece's lowest blocks to the ground, by up to 8 cells. It has no effect on a buried or
    /// floating structure.
    #[export]
    foundation_block: StringName,
    /// The objects that appear with each copy of the piece, once: at most 64.
    #[export]
    spawns: List<LoamSpawn>,
}

/// A place where a `LoamPiece` joins another. Two connectors join in cells side by side, facing one another.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamConnector {
    /// What other connectors know this one by.
    #[export]
    name: StringName,
    /// The `name` of the connectors that may be joined on here. If it is empty, that is this one's own.
    #[export]
    joins: StringName,
    /// A cell at the edge of the piece's volume.
    #[export]
    cell: Vector3i,
    /// The step from `cell` out of the volume, such as `Vector3i.FORWARD` or `Vector3i.UP`.
    #[export]
    #[init(val = Vector3i::FORWARD)]
    direction: Vector3i,
}

/// An object that comes with a `LoamPiece` or a `LoamLevel`. It appears once in a save, and never again.
#[derive(GodotClass)]
#[class(init, tool, base = Resource)]
pub struct LoamSpawn {
    /// The name of a `LoamObjectType`. The object waits until the world's `LoamObjects` has that type.
    #[export]
    type_name: StringName,
    /// Where the object's feet are: within a piece's volume, or for a level in its world. The middle of the lowest cell's floor is (0.5, 0, 0.5).
    #[export]
    position: Vector3,
    /// Properties that take the place of the type's: plain values by name.
    #[export]
    properties: VarDictionary,
}

#[godot_api]
impl IResource for LoamStructure {
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        assign_lists!(self, property, value: pieces)
    }
}

#[godot_api]
impl IResource for LoamPiece {
    fn on_set(&mut self, property: StringName, value: Variant) -> bool {
        assign_lists!(self, property, value: connectors, spawns)
    }
}

#[godot_api]
impl LoamStructure {
    /// On dry ground.
    #[constant]
    const PLACEMENT_GROUND: i32 = Placement::Ground as i32;
    /// With at least 3 cells of ground over it, and beginning between `min_y` and `max_y`.
    #[constant]
    const PLACEMENT_BURIED: i32 = Placement::Buried as i32;
    /// At least 3 cells over the ground, and beginning between `min_y` and `max_y`.
    #[constant]
    const PLACEMENT_FLOATING: i32 = Placement::Floating as i32;

    pub fn read(&self) -> Result<Structure, Failure> {
        let Self {
            spacing,
            chance,
            sink,
            random_yaw,
            min_y,
            max_y,
            radius,
            start_clearance,
            min_pieces,
            max_pieces,
            by_chance,
            ..
        } = *self;
        let placement = [Placement::Ground, Placement::Buried, Placement::Floating]
            .into_iter()
            .find(|&it| it as i32 == self.placement)
            .ok_or_else(|| {
                Failure::out_of_range(
                    "a LoamStructure's placement is none of the PLACEMENT_ constants",
                )
            })?;
        let pieces = read_all(&self.pieces, LoamPiece::read)?;
        let volume = if pieces.is_empty() {
            volume_of("LoamStructure", &self.volume)?
        } else {
            Arc::default()
        };
        let (name, biomes) = (self.name.to_string(), strings(&self.biomes));
        let layout = Layout {
            placement,
            min_y,
            max_y,
            pieces,
            radius,
            min_pieces,
            max_pieces,
            start_clearance,
            by_chance,
        };
        Ok(Structure { volume, spacing, chance, sink, random_yaw, biomes, name, layout })
    }
}

impl LoamPiece {
    fn read(&self) -> Result<Piece, Failure> {
        let connector = |it: &LoamConnector| {
            let [name, joins] = [&it.name, &it.joins].map(StringName::to_string);
            Ok(Connector {
                name,
                joins,
                cell: it.cell.to_loam(),
                direction: it.direction.to_loam(),
            })
        };
        Ok(Piece {
            volume: volume_of("LoamPiece", &self.volume)?,
            connectors: read_all(&self.connectors, connector)?,
            weight: self.weight,
            max_count: self.max_count,
            follows_ground: self.follows_ground,
            foundation_block: self.foundation_block.to_string(),
            objects: read_all(&self.spawns, LoamSpawn::read)?,
        })
    }
}

impl LoamSpawn {
    pub(super) fn read(&self) -> Result<GeneratedObject, Failure> {
        let position = Position::from_point(self.position.to_array().map(f64::from).into());
        Ok(GeneratedObject {
            type_name: self.type_name.to_string(),
            position: position
                .ok_or_else(|| Failure::out_of_range("a LoamSpawn's position is no place"))?,
            properties: plain::encode_dictionary(&self.properties)?,
        })
    }
}

fn volume_of(owner: &str, volume: &Option<Gd<LoamVolume>>) -> Result<Arc<Volume>, Failure> {
    let volume =
        volume.as_ref().ok_or_else(|| Failure::invalid(format!("a {owner} has no volume")))?;
    Ok(Arc::new(volume.locked().volume.clone()))
}
