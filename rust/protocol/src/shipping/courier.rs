//! The sending end: what goes now, and what waits behind large cargo.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{CellBox, Edit};

use super::palette::Palette;
use super::{Bytes, Cargo, Shipment, WireEdit};

/// Cargo up to this size goes with its edit.
const PART_BYTES: usize = 8 << 10;
/// About what a message that waits takes, besides its cargo.
const LETTER_BYTES: usize = 128;

/// The messages of a stream that carries edits.
pub trait Ships {
    /// What an edit is sent with: its author, or its number.
    type Label;

    /// The message of an edit.
    fn edit(label: Self::Label, edit: WireEdit) -> Self;

    /// The message of some bytes that go ahead of their edit.
    fn part(bytes: Vec<u8>) -> Self;
}

/// Its methods give the message to send, unless that has to wait for [`Self::next_waiting`].
pub struct Courier<M: Ships> {
    palette: Palette<Arc<[u8]>>,
    convoys: VecDeque<Convoy<M>>,
    /// Of the first convoy's cargo.
    sent_bytes: usize,
    waiting_bytes: usize,
}

/// An edit with large cargo, and all that waits for it.
struct Convoy<M: Ships> {
    letters: VecDeque<Letter<M>>,
    /// Holds all that they change.
    cells: CellBox,
}

enum Letter<M: Ships> {
    Edit(M::Label, Shipment),
    Other(M),
}

impl<M: Ships> Courier<M> {
    /// For an edit.
    pub fn send_edit(&mut self, label: M::Label, shipment: &Shipment) -> Option<M> {
        let (cells, is_large) = (shipment.cells(), shipment.packed().len() > PART_BYTES);
        if !self.blocks(cells) && (!is_large || self.number_of(shipment).is_some()) {
            return Some(M::edit(label, self.load(shipment, 0)));
        }
        if is_large {
            self.convoys.push_back(Convoy { letters: VecDeque::new(), cells });
        }
        self.hold(Letter::Edit(label, shipment.clone()), cells, Some(cells));
        None
    }

    /// For a message that changes `cells`, and so keeps its place among the edits of them.
    pub fn send_change(&mut self, message: M, cells: CellBox) -> Option<M> {
        if !self.blocks(cells) {
            return Some(message);
        }
        self.hold(Letter::Other(message), cells, Some(cells));
        None
    }

    /// For a message that follows all earlier edits, and holds up no later one.
    pub fn send_after_all(&mut self, message: M) -> Option<M> {
        if self.convoys.is_empty() {
            return Some(message);
        }
        self.hold(Letter::Other(message), CellBox::EVERYWHERE, None);
        None
    }

    /// Whether an edit of any of `cells` is yet to be sent.
    pub fn blocks(&self, cells: CellBox) -> bool {
        self.convoys.iter().any(|convoy| convoy.cells.overlaps(cells))
    }

    /// About how much is waiting behind the cargo that is being sent.
    pub fn backlog_bytes(&self) -> usize {
        let first = self.convoys.front().and_then(|convoy| convoy.letters.front());
        self.waiting_bytes - first.map_or(0, Letter::bytes)
    }

    /// The next of what waits. Call it while the link has room.
    pub fn next_waiting(&mut self) -> Option<M> {
        if let Letter::Edit(_, shipment) = self.convoys.front()?.letters.front()?
            && let rest = &shipment.packed()[self.sent_bytes..]
            && rest.len() > PART_BYTES
            && self.number_of(shipment).is_none()
        {
            let part = rest[..PART_BYTES].to_vec();
            self.sent_bytes += PART_BYTES;
            return Some(M::part(part));
        }
        let letter = self.convoys.front_mut()?.letters.pop_front()?;
        self.convoys.pop_front_if(|convoy| convoy.letters.is_empty());
        self.waiting_bytes -= letter.bytes();
        let sent_bytes = std::mem::take(&mut self.sent_bytes);
        Some(match letter {
            Letter::Edit(label, shipment) => M::edit(label, self.load(&shipment, sent_bytes)),
            Letter::Other(message) => message,
        })
    }

    /// Puts `letter` behind the last convoy that touches `behind`.
    fn hold(&mut self, letter: Letter<M>, behind: CellBox, changed: Option<CellBox>) {
        let convoy = self.convoys.iter_mut().rfind(|convoy| convoy.cells.overlaps(behind));
        let convoy = convoy.expect("a letter is held only behind a convoy");
        convoy.cells = changed.map_or(convoy.cells, |changed| changed.hull(convoy.cells));
        self.waiting_bytes += letter.bytes();
        convoy.letters.push_back(letter);
    }

    fn number_of(&self, shipment: &Shipment) -> Option<u8> {
        let is_kept = !matches!(shipment.edit, Edit::Patch(_));
        is_kept.then(|| self.palette.find(|known| **known == *shipment.packed()))?
    }

    /// The edit as it is sent next, once `sent_bytes` of its cargo have gone ahead.
    fn load(&mut self, shipment: &Shipment, sent_bytes: usize) -> WireEdit {
        let bytes = || match shipment.packed()[sent_bytes..].to_vec() {
            whole if sent_bytes == 0 => Bytes::Whole(whole),
            rest => Bytes::Rest(rest),
        };
        let mut cargo = || match self.number_of(shipment) {
            Some(number) => {
                self.palette.take_up(number);
                Cargo::Known(number)
            }
            None => {
                self.palette.insert(shipment.cargo.clone().unwrap_or_default(), shipment.weight);
                Cargo::New(bytes())
            }
        };
        match shipment.edit {
            Edit::Stroke(ref it) => WireEdit::Stroke { brush: cargo(), from: it.from, to: it.to },
            Edit::Paste { at, turn, .. } => WireEdit::Paste { volume: cargo(), at, turn },
            Edit::Patch(_) => WireEdit::Patch(bytes()),
            ref plain => WireEdit::Plain(plain.clone()),
        }
    }
}

impl<M: Ships> Letter<M> {
    fn bytes(&self) -> usize {
        match self {
            Self::Edit(_, shipment) => shipment.weight + LETTER_BYTES * shipment.edit.weight(),
            Self::Other(_) => LETTER_BYTES,
        }
    }
}

impl<M: Ships> Default for Courier<M> {
    fn default() -> Self {
        let (palette, convoys) = Default::default();
        Self { palette, convoys, sent_bytes: 0, waiting_bytes: 0 }
    }
}
