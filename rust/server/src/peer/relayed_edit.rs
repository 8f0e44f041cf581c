//! An edit on its way to many guests.

use std::cell::OnceCell;
use std::sync::Arc;

use loam_map::{CellBox, Edit};
use loam_protocol::{EditSender, GridId, Message, PackedEdit, PeerId, ToGuest};

use super::connection::Connection;

/// An edit that is packed and encoded once, when the first guest needs that.
pub(crate) struct RelayedEdit<'a> {
    pub author: PeerId,
    pub cells: CellBox,
    grid: GridId,
    edit: &'a Edit,
    /// `None` if it is too large.
    packed: OnceCell<Option<PackedEdit>>,
    /// The message for the guests whose senders have nothing of their own to add.
    plain: OnceCell<Arc<[u8]>>,
}

impl<'a> RelayedEdit<'a> {
    pub fn new(grid: GridId, author: PeerId, edit: &'a Edit) -> Self {
        let (packed, plain) = Default::default();
        Self { author, cells: edit.cells(), grid, edit, packed, plain }
    }

    /// Sends the edit, unless it is too large to be packed. Returns whether it did.
    pub fn send(&self, to: &mut Connection) -> bool {
        let Some(packed) = self.packed.get_or_init(|| PackedEdit::new(self.edit).ok()) else {
            return false;
        };
        let send =
            |sender: &mut EditSender<ToGuest>| sender.send_edit((self.grid, self.author), packed);
        if to.edit_sender.sends_plainly(packed) {
            let encode = || send(&mut to.edit_sender).expect("it need not wait").encode().into();
            let message = self.plain.get_or_init(encode).clone();
            to.send_shared(message);
        } else {
            to.send_among_edits(send);
        }
        true
    }
}
