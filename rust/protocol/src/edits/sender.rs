//! The sending end: what goes now, and what waits behind a large attachment.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{CellBox, Edit};

use super::cache::AttachmentCache;
use super::{Attachment, Bytes, Fingerprint, MAX_REGISTERED, PackedEdit, WireEdit};
use crate::DecodeError;

/// An attachment up to this size goes with its edit. A larger one goes ahead, in parts of this size.
const PART_BYTES: usize = 8 << 10;
/// About what a message that waits takes, besides its attachment.
const MESSAGE_BYTES: usize = 128;

/// The messages of a stream that carries edits.
pub trait EditMessage {
    /// What an edit is sent with: its author, or its number.
    type Label;

    /// The message of an edit.
    fn edit(label: Self::Label, edit: WireEdit) -> Self;

    /// The message of some bytes that go ahead of their edit.
    fn part(bytes: Vec<u8>) -> Self;
}

/// Puts edits in order on a stream. Each method gives the message to send, unless that has to wait for [`Self::next_waiting`].
pub struct EditSender<M: EditMessage> {
    cache: AttachmentCache<Arc<[u8]>>,
    /// What the receiver has registered, in order.
    registered: Vec<Fingerprint>,
    backlogs: VecDeque<Backlog<M>>,
    /// How much of the first backlog's attachment has gone.
    sent_bytes: usize,
    waiting_bytes: usize,
}

/// An edit with a large attachment, and all that waits for it.
struct Backlog<M: EditMessage> {
    messages: VecDeque<Waiting<M>>,
    /// Holds all that they change.
    cells: CellBox,
}

enum Waiting<M: EditMessage> {
    Edit(M::Label, PackedEdit),
    Other(M),
}

impl<M: EditMessage> EditSender<M> {
    /// Notes the next brush or volume that the receiver has registered.
    pub fn note_registered(&mut self, fingerprint: Fingerprint) -> Result<(), DecodeError> {
        if self.registered.len() == MAX_REGISTERED {
            return Err(DecodeError("it registers too many brushes and volumes".into()));
        }
        self.registered.push(fingerprint);
        Ok(())
    }

    /// Sends an edit.
    pub fn send_edit(&mut self, label: M::Label, packed: &PackedEdit) -> Option<M> {
        let (cells, is_large) = (packed.cells(), packed.bytes().len() > PART_BYTES);
        if !self.blocks(cells) && (!is_large || self.known(packed).is_some()) {
            return Some(M::edit(label, self.load(packed, 0)));
        }
        if is_large {
            self.backlogs.push_back(Backlog { messages: VecDeque::new(), cells });
        }
        self.hold(Waiting::Edit(label, packed.clone()), cells, Some(cells));
        None
    }

    /// Whether [`Self::send_edit`] would give what every such sender does, and stay as it is.
    pub fn sends_plainly(&self, packed: &PackedEdit) -> bool {
        !matches!(packed.edit, Edit::Stroke(_) | Edit::Paste { .. })
            && packed.bytes().len() <= PART_BYTES
            && (self.backlogs.is_empty() || !self.blocks(packed.cells()))
    }

    /// Sends a message that changes `cells`, and so keeps its place among the edits of them.
    pub fn send_change(&mut self, message: M, cells: CellBox) -> Option<M> {
        if !self.blocks(cells) {
            return Some(message);
        }
        self.hold(Waiting::Other(message), cells, Some(cells));
        None
    }

    /// Sends a message that follows all earlier edits, and holds up no later one.
    pub fn send_after_all(&mut self, message: M) -> Option<M> {
        if self.backlogs.is_empty() {
            return Some(message);
        }
        self.hold(Waiting::Other(message), CellBox::EVERYWHERE, None);
        None
    }

    /// Whether an edit of any of `cells` is yet to be sent.
    pub fn blocks(&self, cells: CellBox) -> bool {
        self.backlogs.iter().any(|backlog| backlog.cells.overlaps(cells))
    }

    /// About how much is waiting behind the attachment that is being sent.
    pub fn backlog_bytes(&self) -> usize {
        let first = self.backlogs.front().and_then(|backlog| backlog.messages.front());
        self.waiting_bytes - first.map_or(0, Waiting::bytes)
    }

    /// The next of what waits. Call it while the link has room.
    pub fn next_waiting(&mut self) -> Option<M> {
        if let Waiting::Edit(_, packed) = self.backlogs.front()?.messages.front()?
            && let rest = &packed.bytes()[self.sent_bytes..]
            && rest.len() > PART_BYTES
            && (self.sent_bytes > 0 || self.known(packed).is_none())
        {
            let part = rest[..PART_BYTES].to_vec();
            self.sent_bytes += PART_BYTES;
            return Some(M::part(part));
        }
        let waiting = self.backlogs.front_mut()?.messages.pop_front()?;
        self.backlogs.pop_front_if(|backlog| backlog.messages.is_empty());
        self.waiting_bytes -= waiting.bytes();
        let sent_bytes = std::mem::take(&mut self.sent_bytes);
        Some(match waiting {
            Waiting::Edit(label, packed) => M::edit(label, self.load(&packed, sent_bytes)),
            Waiting::Other(message) => message,
        })
    }

    /// Puts `waiting` behind the last backlog that touches `behind`.
    fn hold(&mut self, waiting: Waiting<M>, behind: CellBox, changed: Option<CellBox>) {
        let backlog = self.backlogs.iter_mut().rfind(|backlog| backlog.cells.overlaps(behind));
        let backlog = backlog.expect("a message is held only behind a backlog");
        backlog.cells = changed.map_or(backlog.cells, |changed| changed.hull(backlog.cells));
        self.waiting_bytes += waiting.bytes();
        backlog.messages.push_back(waiting);
    }

    /// How the receiver knows the attachment of `packed`, if it does.
    fn known(&self, packed: &PackedEdit) -> Option<Attachment> {
        if !matches!(packed.edit, Edit::Stroke(_) | Edit::Paste { .. }) {
            return None;
        }
        let registered = self.registered.iter().position(|&it| it == packed.fingerprint());
        let cached = || self.cache.find(|known| **known == *packed.bytes());
        registered
            .map(|it| Attachment::Registered(it as u16))
            .or_else(|| cached().map(Attachment::Known))
    }

    /// The edit as it is sent next, once `sent_bytes` of its attachment have gone ahead.
    fn load(&mut self, packed: &PackedEdit, sent_bytes: usize) -> WireEdit {
        let bytes = || match packed.bytes()[sent_bytes..].to_vec() {
            whole if sent_bytes == 0 => Bytes::Whole(whole),
            rest => Bytes::Rest(rest),
        };
        let mut attachment = || match self.known(packed).filter(|_| sent_bytes == 0) {
            Some(known) => {
                if let Attachment::Known(number) = known {
                    self.cache.touch(number);
                }
                known
            }
            None => {
                self.cache.insert(packed.attachment.clone().unwrap_or_default(), packed.weight);
                Attachment::New(bytes())
            }
        };
        match packed.edit {
            Edit::Stroke(ref it) => {
                WireEdit::Stroke { brush: attachment(), from: it.from, to: it.to }
            }
            Edit::Paste { at, turn, .. } => WireEdit::Paste { volume: attachment(), at, turn },
            Edit::Patch(_) => WireEdit::Patch(bytes()),
            ref plain => WireEdit::Plain(plain.clone()),
        }
    }
}

impl<M: EditMessage> Waiting<M> {
    fn bytes(&self) -> usize {
        match self {
            Self::Edit(_, packed) => packed.weight + MESSAGE_BYTES * packed.edit.weight(),
            Self::Other(_) => MESSAGE_BYTES,
        }
    }
}

impl<M: EditMessage> Default for EditSender<M> {
    fn default() -> Self {
        let (cache, registered, backlogs) = Default::default();
        Self { cache, registered, backlogs, sent_bytes: 0, waiting_bytes: 0 }
    }
}
