//! A guest's block table, which follows its host's.
//!
//! Only the host gives numbers to plain colours. Until it has, a new colour has a provisional
//! number, and an edit with one waits a round trip.

use std::cell::Cell;
use std::sync::Arc;

use loam_map::{BlockId, BlockTable, BlockText, BlockType, Edit, TableError};

#[derive(Default)]
pub(crate) struct GuestTable {
    /// The types that this game knows, in its own order. With none, it takes the host's.
    library: Option<Arc<BlockTable>>,
    confirmed: Arc<BlockTable>,
    /// The confirmed table, and then the colours that are yet to get numbers, if there are any.
    provisional: Option<Arc<BlockTable>>,
    unasked_colors: Vec<[u8; 3]>,
}

impl GuestTable {
    pub fn new(library: Option<Arc<BlockTable>>) -> Self {
        Self { library, ..Self::default() }
    }

    /// The table in the host's numbers.
    pub fn confirmed(&self) -> &Arc<BlockTable> {
        &self.confirmed
    }

    /// The table that new edits are made in.
    pub fn for_edits(&self) -> &Arc<BlockTable> {
        self.provisional.as_ref().unwrap_or(&self.confirmed)
    }

    pub fn has_provisional(&self) -> bool {
        self.provisional.is_some()
    }

    pub fn knows(&self, name: &str) -> bool {
        self.library.as_ref().is_none_or(|library| library.id(name).is_some())
            || BlockType::of_color(name).is_some()
    }

    /// Learns a type, for when the host adds one of its name.
    pub fn learn(&mut self, types: &[BlockType]) -> Result<(), TableError> {
        self.library.as_mut().map_or(Ok(()), |it| Arc::make_mut(it).add_all(types))
    }

    /// Gives provisional numbers to the plain colours among `names` that have no number.
    pub fn add_colors(&mut self, names: &[String]) -> Result<(), TableError> {
        for color in self.for_edits().missing_colors(names)? {
            self.unasked_colors.push(color.color);
            let table = self.provisional.get_or_insert_with(|| self.confirmed.clone());
            Arc::make_mut(table).add(color)?;
        }
        Ok(())
    }

    pub fn has_unasked_colors(&self) -> bool {
        !self.unasked_colors.is_empty()
    }

    pub fn take_unasked_colors(&mut self) -> Vec<[u8; 3]> {
        std::mem::take(&mut self.unasked_colors)
    }

    pub fn forget_provisional(&mut self) {
        self.provisional = None;
    }

    /// Adds the types that the host has added. One that this game lacks becomes a placeholder.
    pub fn add_hosts(&mut self, types: Vec<BlockType>) -> Result<(), TableError> {
        let mut table = BlockTable::clone(&self.confirmed);
        for hosts in types {
            let text = hosts.text();
            let own = self.library.as_ref().map(|library| match library.id(&hosts.name) {
                Some(id) => library.types()
                    [library.nearest(id, BlockText::new(&text).states()).index()]
                .clone(),
                None => BlockType::placeholder(&hosts.name),
            });
            let own = own.unwrap_or_else(|| hosts.clone());
            // These decide what an edit does, which has to be the same for all.
            table.add(BlockType {
                indestructible: hosts.indestructible,
                is_plain: hosts.is_plain,
                states: hosts.states,
                is_variant: hosts.is_variant,
                saved_text: hosts.saved_text,
                holds_fluid: hosts.holds_fluid,
                fluid: hosts.fluid,
                extra_cells: hosts.extra_cells,
                piece: hosts.piece,
                toggle: hosts.toggle,
                is_replaceable: hosts.is_replaceable,
                ..own
            })?;
        }
        self.confirmed = Arc::new(table.clone());
        if let Some(old) = &mut self.provisional {
            // A colour that no longer has room fails to be renumbered.
            _ = table.add_colors(&old.types().iter().map(|it| it.name.clone()).collect::<Vec<_>>());
            *old = Arc::new(table);
        }
        Ok(())
    }
}

/// An edit in the numbers of `from`, in those of `to`. `None` if that lacks one of its blocks.
pub(crate) fn renumbered(edit: &Edit, from: &BlockTable, to: &BlockTable) -> Option<Edit> {
    let is_whole = Cell::new(true);
    let edit = edit.with_blocks(|id| {
        let new = to.id_of_saved(from.key(id));
        is_whole.set(is_whole.get() && new.is_some());
        new.unwrap_or(BlockId::AIR)
    });
    is_whole.get().then_some(edit)
}
