//! Edits on the wire, in either direction.
//!
//! Most edits are a few bytes, and go as they are. A brush or a volume is cargo: it goes once, into
//! a palette that both ends keep alike, and by its number after that. Large cargo goes in parts,
//! and only what overlaps its edit waits for it.
//!
//! A [`Courier`] sends, and a [`Dock`] receives.

mod courier;
mod dock;
mod palette;

use std::sync::Arc;

use loam_map::{Brush, Cell, CellBox, Edit, Orientation};
use serde::{Deserialize, Serialize};

pub use courier::{Courier, Ships};
pub use dock::Dock;

use crate::Message;
use crate::codec::at_once;
use crate::compress::compress;

/// The most bytes of one volume or patch before it is compressed: about 256 x 256 x 256 cells of
/// landscape. It is also what a palette holds in all.
pub const MAX_CARGO_BYTES: usize = 16 << 20;

/// An [`Edit`] as it is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the fields are those of the edit")]
pub enum WireEdit {
    /// One that has no cargo.
    Plain(Edit),
    /// An [`Edit::Stroke`].
    Stroke { brush: Cargo, from: Cell, to: Cell },
    /// An [`Edit::Paste`].
    Paste { volume: Cargo, at: Cell, turn: Orientation },
    /// An [`Edit::Patch`], as the last of its bytes. It is used once, so no palette keeps it.
    Patch(Bytes),
}

/// A brush or a volume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cargo {
    /// The palette has it under this number.
    Known(u8),
    /// It goes into the palette.
    New(Bytes),
}

/// The bytes of some cargo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Bytes {
    /// All of them.
    Whole(#[serde(serialize_with = "at_once")] Vec<u8>),
    /// Those that follow the parts which were sent ahead.
    Rest(#[serde(serialize_with = "at_once")] Vec<u8>),
}

/// An edit whose cargo is packed, once for all who are sent it.
#[derive(Clone, Debug)]
pub struct Shipment {
    edit: Edit,
    /// `None` if the edit has none.
    cargo: Option<Arc<[u8]>>,
    /// The cargo's bytes once it is unpacked.
    weight: usize,
}

/// A volume or a patch that is past [`MAX_CARGO_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the volume comes to {0} bytes, and one that is sent to another player has at most \
     {MAX_CARGO_BYTES}: paste it in parts"
)]
pub struct TooBulky(usize);

impl Message for Brush {}

impl WireEdit {
    /// How much cargo comes with it.
    pub fn cargo_bytes(&self) -> usize {
        match self {
            Self::Stroke { brush: Cargo::New(bytes), .. }
            | Self::Paste { volume: Cargo::New(bytes), .. }
            | Self::Patch(bytes) => match bytes {
                Bytes::Whole(bytes) | Bytes::Rest(bytes) => bytes.len(),
            },
            _ => 0,
        }
    }
}

impl Shipment {
    /// Packs `edit`.
    pub fn new(edit: &Edit) -> Result<Self, TooBulky> {
        let (cargo, weight) = match (edit, edit.patch().map(|patch| patch.to_bytes())) {
            (_, Some(bytes)) if bytes.len() > MAX_CARGO_BYTES => return Err(TooBulky(bytes.len())),
            (_, Some(bytes)) => (Some(compress(&bytes).into()), bytes.len()),
            (Edit::Stroke(stroke), None) => {
                let bytes = stroke.brush.encode();
                (Some(bytes[..].into()), bytes.len())
            }
            (_, None) => (None, 0),
        };
        Ok(Self { edit: edit.clone(), cargo, weight })
    }

    fn cells(&self) -> CellBox {
        self.edit.cells()
    }

    fn packed(&self) -> &[u8] {
        self.cargo.as_deref().unwrap_or_default()
    }
}
