//! What servers need to hand a player's things to one another exactly once.
//!
//! The source takes the things out and records a [`Departure`] in one commit. Only then does the guest
//! get a [`Ticket`], and it gets one again whenever it comes back. The target stores the things and
//! notes the ticket as redeemed in one commit. Each ticket also lists what its sender knows to be
//! redeemed, so the one that brings a player home is the receipt that ends the departure.

mod belongings;
mod record;
mod settings;
mod ticket;

pub(crate) use belongings::Belongings;
pub(crate) use record::{Departure, TicketId, TransferRecord};
pub use settings::{ServerAddress, TransferSettings};
pub(crate) use ticket::Ticket;
#[doc(hidden)]
pub use ticket::fuzzing;

use loam_protocol::{MAX_SERVER_NAME_BYTES, PeerId};
use settings::MIN_SECRET_BYTES;

/// Why a player is not transferred, or transfers cannot be set up. Nothing has changed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum TransferError {
    #[error("transfers need a server name and a transfer secret")]
    NotSetUp,
    #[error("transfers need a world that is saved")]
    NoSave,
    #[error("the transfer secret needs at least {MIN_SECRET_BYTES} bytes, and should be random")]
    ShortSecret,
    #[error("{0:?} is no server name: it needs 1 to {MAX_SERVER_NAME_BYTES} bytes, and no spaces")]
    BadName(String),
    #[error("{0:?} is no address with a port, such as example.com:24680 or [2001:db8::1]:24680")]
    BadAddress(String),
    #[error("there is no other server named {0:?}: the known ones are {1:?}")]
    UnknownServer(String, Vec<String>),
    #[error("there is no guest {0}")]
    NoGuest(PeerId),
    #[error("that player joined while transfers were off, and has things on the server {0:?}")]
    AlreadyAway(String),
    #[error("that player has not gone to another server")]
    NotAway,
    #[error("that player is in the game")]
    StillHere,
    #[error("the player's data is too large, or nested too deeply")]
    TooMuchData,
}
