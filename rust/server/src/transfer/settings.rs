//! Which server this is, and which others it knows.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;
use std::str::FromStr;

use loam_protocol::{MAX_SERVER_NAME_BYTES, PlayerKey, Transfer};

use super::TransferError;
use super::ticket::{Ticket, TicketKey};

/// A guest holds a ticket, and so can test guesses at the secret offline.
pub(super) const MIN_SECRET_BYTES: usize = 16;

/// Where guests reach a server. Its text is `HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerAddress {
    host: String,
    port: u16,
}

/// What a host needs to hand guests on to other servers, and to take them in.
#[derive(Clone)]
pub struct TransferSettings {
    pub(crate) name: String,
    pub(crate) key: TicketKey,
    others: BTreeMap<String, ServerAddress>,
}

impl FromStr for ServerAddress {
    type Err = TransferError;

    fn from_str(text: &str) -> Result<Self, TransferError> {
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || "-._".contains(it);
        let address = text.trim().rsplit_once(':').and_then(|(host, port)| {
            let host = match host.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                Some(inner) => inner.parse::<Ipv6Addr>().ok()?.to_string(),
                None if (1..=253).contains(&host.len()) && host.chars().all(is_in_name) => {
                    host.into()
                }
                None => return None,
            };
            Some(Self { host, port: port.parse().ok().filter(|&port| port != 0)? })
        });
        address.ok_or_else(|| TransferError::BadAddress(text.into()))
    }
}

impl TransferSettings {
    /// For the server called `name`, which shares `secret` with the `servers`. Those may include
    /// itself, and a later one of a name wins.
    pub fn new(
        name: &str,
        secret: &str,
        servers: impl IntoIterator<Item = (String, ServerAddress)>,
    ) -> Result<Self, TransferError> {
        if name.is_empty() || secret.is_empty() {
            return Err(TransferError::NotSetUp);
        }
        Self::check_name(name)?;
        Self::check_secret(secret)?;
        let others: BTreeMap<_, _> = servers.into_iter().filter(|(it, _)| it != name).collect();
        others.keys().try_for_each(|name| Self::check_name(name))?;
        Ok(Self { name: name.into(), key: TicketKey::new(secret), others })
    }

    /// Checks that a server may be called `name`.
    pub fn check_name(name: &str) -> Result<(), TransferError> {
        let is_word = !name.contains(|it: char| it.is_whitespace() || it.is_control());
        match is_word && (1..=MAX_SERVER_NAME_BYTES).contains(&name.len()) {
            true => Ok(()),
            false => Err(TransferError::BadName(name.into())),
        }
    }

    /// Checks that `secret` is long enough.
    pub fn check_secret(secret: &str) -> Result<(), TransferError> {
        if secret.len() < MIN_SECRET_BYTES { Err(TransferError::ShortSecret) } else { Ok(()) }
    }

    pub(crate) fn address_of(&self, server: &str) -> Result<&ServerAddress, TransferError> {
        let known = || self.others.keys().cloned().collect();
        self.others.get(server).ok_or_else(|| TransferError::UnknownServer(server.into(), known()))
    }

    /// What to tell the guest who is `player`, so that it takes `ticket` to where that is for.
    pub(crate) fn transfer(
        &self,
        ticket: &Ticket,
        player: &PlayerKey,
    ) -> Result<Transfer, TransferError> {
        let server = ticket.departure.to.clone();
        let ServerAddress { host, port } = self.address_of(&server)?.clone();
        let transfer = Transfer { server, host, port, ticket: self.key.seal(ticket, player) };
        if transfer.is_valid() { Ok(transfer) } else { Err(TransferError::TooMuchData) }
    }
}
