//! What can go wrong for a guest.

use loam_map::{EditError, TableError};
use loam_protocol::{DecodeError, MAX_PENDING_REQUESTS, VolumeTooLarge};

/// How a host broke the protocol.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ProtocolError {
    /// Bytes that are no message.
    #[error("The host sent {0}.")]
    Malformed(#[from] DecodeError),
    /// A message that does not follow from the earlier ones.
    #[error("The host sent a message that is out of place.")]
    OutOfPlace,
    /// An edit that no host would accept.
    #[error("The host sent an impossible edit: {0}.")]
    Edit(#[from] EditError),
    /// Block names that make no table.
    #[error("The host sent an impossible block type: {0}.")]
    Table(#[from] TableError),
}

/// Why a guest did not ask for an edit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GuestEditError {
    /// The edit itself is at fault.
    #[error(transparent)]
    Invalid(#[from] EditError),
    /// The edit cannot be sent.
    #[error(transparent)]
    TooLarge(#[from] VolumeTooLarge),
    /// Too many edits are unanswered.
    #[error(
        "{MAX_PENDING_REQUESTS} edits are waiting for the host, which is the limit: await flush()"
    )]
    Busy,
}
