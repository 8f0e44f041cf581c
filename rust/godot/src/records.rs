//! The small read-only objects that scripts are handed.

use godot::prelude::*;
use loam_map::{Block, Edit, PatchCause};
use loam_protocol::EditRecord;

use crate::convert::ToEngine;
use crate::plain;
use crate::session::Names;

/// Where a ray of `LoamWorld.raycast` met a block.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct LoamHit {
    /// The cell that was hit.
    #[var(no_set)]
    pub cell: Vector3i,
    /// The cell in front of the face that was hit, where a new block would go.
    #[var(no_set)]
    pub previous_cell: Vector3i,
    /// The way that face looks, in the world's own axes. Zero if the ray began inside the block.
    #[var(no_set)]
    pub normal: Vector3i,
    /// The point that was hit, in global space.
    #[var(no_set)]
    pub point: Vector3,
    /// From the ray's origin to `point`.
    #[var(no_set)]
    pub distance: f64,
    /// The block that was hit.
    #[var(no_set)]
    pub block: StringName,
}

/// One edit, as `LoamWorld.edited` and `LoamWorld.edit_filter` see it.
#[derive(GodotClass)]
#[class(no_init, base = RefCounted)]
pub struct LoamEdit {
    /// One of the `KIND_` constants.
    #[var(no_set)]
    kind: i32,
    /// The player who asked for it, or 0 for an edit that the host's scripts made unfiltered.
    #[var(no_set)]
    peer: i64,
    /// The lowest corner of the box that it may change.
    #[var(no_set)]
    from: Vector3i,
    /// The highest corner of that box.
    #[var(no_set)]
    to: Vector3i,
    /// The block that it puts down, or `&""` if that is not one block.
    #[var(no_set)]
    block: StringName,
    /// That block's orientation, or for `KIND_PASTE` the volume's.
    #[var(no_set)]
    orientation: i32,
    /// That block's level.
    #[var(no_set)]
    level: i32,
    /// For `KIND_DATA`, the block's new data.
    #[var(no_set)]
    data: VarDictionary,
    /// For a single cell that is loaded, the block before. Otherwise `&""`.
    #[var(no_set)]
    previous_block: StringName,
    /// The orientation of `previous_block`.
    #[var(no_set)]
    previous_orientation: i32,
    /// The level of `previous_block`.
    #[var(no_set)]
    previous_level: i32,
    /// The data of `previous_block`.
    #[var(no_set)]
    previous_data: VarDictionary,
}

#[godot_api]
impl LoamEdit {
    /// From `set_block` or `request_block`.
    #[constant]
    const KIND_BLOCK: i32 = 0;
    /// From `set_level`.
    #[constant]
    const KIND_LEVEL: i32 = 1;
    /// From `set_block_data`.
    #[constant]
    const KIND_DATA: i32 = 2;
    /// From `fill_box` or `fill_sphere`.
    #[constant]
    const KIND_FILL: i32 = 3;
    /// From `apply_brush` or `apply_stroke`.
    #[constant]
    const KIND_BRUSH: i32 = 4;
    /// From `paste`.
    #[constant]
    const KIND_PASTE: i32 = 5;
    /// From `undo`.
    #[constant]
    const KIND_UNDO: i32 = 6;
    /// From `redo`.
    #[constant]
    const KIND_REDO: i32 = 7;

    pub fn new(record: &EditRecord, names: &Names) -> Gd<Self> {
        let EditRecord { ref edit, author, previous, ref previous_data } = *record;
        let level = |block: Option<Block>| block.map_or(0, Block::level);
        let data = if let Edit::Data { data, .. } = edit { Some(data) } else { None };
        let (kind, block, new_level) = match *edit {
            Edit::Data { .. } => (Self::KIND_DATA, previous, level(previous)),
            Edit::Block { block, .. } => (Self::KIND_BLOCK, Some(block), block.level()),
            Edit::Level { level, .. } => (Self::KIND_LEVEL, previous, level),
            Edit::Box { block, .. } | Edit::Sphere { block, .. } => {
                (Self::KIND_FILL, Some(block), block.level())
            }
            Edit::Stroke(_) => (Self::KIND_BRUSH, edit.block(), level(edit.block())),
            Edit::Paste { .. } => (Self::KIND_PASTE, None, 0),
            Edit::Patch(ref patch) => match patch.cause() {
                PatchCause::Paste => (Self::KIND_PASTE, None, 0),
                PatchCause::Smooth => (Self::KIND_BRUSH, None, 0),
                PatchCause::Undo => (Self::KIND_UNDO, None, 0),
                PatchCause::Redo => (Self::KIND_REDO, None, 0),
            },
        };
        let orientation =
            |block: Option<Block>| block.map_or(0, |it| it.orientation().index().into());
        Gd::from_object(Self {
            kind,
            peer: author.into(),
            from: edit.cells().min().to_engine(),
            to: edit.cells().max().to_engine(),
            block: names.of(block),
            orientation: if let Edit::Paste { turn, .. } = edit {
                turn.index().into()
            } else {
                orientation(block)
            },
            level: new_level.into(),
            data: plain::decode_dictionary(data),
            previous_block: names.of(previous),
            previous_orientation: orientation(previous),
            previous_level: level(previous).into(),
            previous_data: plain::decode_dictionary(previous_data.as_ref()),
        })
    }
}
