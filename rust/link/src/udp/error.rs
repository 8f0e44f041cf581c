//! Why a link over UDP could not be made.

use std::io;

/// Why a [`Link`](crate::Link) could not be made.
#[derive(Debug, thiserror::Error)]
pub enum LinkError {
    /// Another socket has the port.
    #[error("port {0} is in use; stop the program that has it, or choose another")]
    PortInUse(u16),
    /// A host's address is not one of this machine's, or a guest's names no host and port.
    #[error("cannot use the address {address:?}: {fix}")]
    BadAddress {
        /// What was given.
        address: String,
        /// What to give instead.
        fix: &'static str,
    },
    /// The operating system refused a socket or a thread.
    #[error("the network could not be started: {0}")]
    System(#[from] io::Error),
}
