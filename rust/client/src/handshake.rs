//! From a new connection to being in the game.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use loam_map::{BlockTable, BlockType};
use loam_protocol::{
    HOST, Message, Packet, PeerId, PlayerKey, TerrainLimits, ToGuest, ToHost, Transfer, VERSION,
    Welcome,
};

use crate::guest_table::GuestTable;
use crate::side_packets::SidePackets;
use crate::{Guest, ProtocolError};

/// A guest that is connected and not yet admitted.
pub struct Handshake {
    peer: PeerId,
    /// The player's name, until it has been sent.
    name: Option<String>,
    host_key: PlayerKey,
    blocks: GuestTable,
    awaited: Awaited,
    admitted: Option<Guest>,
    transfer: Option<Transfer>,
    is_authenticating: bool,
    packets: VecDeque<Packet>,
    side_packets: SidePackets,
    read_bytes: usize,
}

/// The message that a handshake is waiting for.
enum Awaited {
    Version,
    /// The welcome is awaited, and these are the host's block types so far.
    Welcome(Vec<BlockType>),
    Admission(TerrainLimits),
}

/// Why a guest cannot join.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HandshakeError {
    /// The two speak different protocols.
    #[error("The host runs another version of the game (protocol {0}, and this is {VERSION}).")]
    OtherVersion(u32),
    /// The guest's library lacks some of the host's types.
    #[error("The host's world has block types that this game lacks: {}.", list(.0))]
    MissingBlocks(Vec<String>),
    /// The host is at fault.
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
}

impl Handshake {
    /// Begins for the guest numbered `peer`, which knows the block types in `library`. With none,
    /// it takes the host's.
    pub fn new(
        peer: PeerId,
        name: String,
        host_key: PlayerKey,
        library: Option<Arc<BlockTable>>,
    ) -> Self {
        Self {
            peer,
            name: Some(name),
            host_key,
            blocks: GuestTable::new(library),
            awaited: Awaited::Version,
            admitted: None,
            transfer: None,
            is_authenticating: false,
            packets: VecDeque::new(),
            side_packets: SidePackets::default(),
            read_bytes: 0,
        }
    }

    /// Takes a message of the host's main stream, and gives the reply if there is one.
    pub fn handle_message(&mut self, bytes: &[u8]) -> Result<Option<Vec<u8>>, HandshakeError> {
        let message = ToGuest::decode(bytes).map_err(ProtocolError::from)?;
        self.read_bytes += bytes.len();
        let mut reply = None;
        match (&mut self.awaited, message) {
            (Awaited::Version, ToGuest::Version(VERSION)) => {
                self.awaited = Awaited::Welcome(Vec::new());
            }
            (Awaited::Version, ToGuest::Version(other)) => {
                return Err(HandshakeError::OtherVersion(other));
            }
            (Awaited::Welcome(_), ToGuest::Authenticate) => {
                (reply, self.is_authenticating) = (self.name.take(), true);
            }
            (_, ToGuest::Packet(packet)) if self.is_authenticating => {
                self.packets.push_back(Packet { peer: HOST, ..packet });
            }
            (Awaited::Welcome(known), ToGuest::NewBlocks(types))
                if known.len() + types.len() < BlockTable::MAX_TYPES =>
            {
                known.extend(types);
            }
            (Awaited::Welcome(types), ToGuest::Welcome(welcome)) => {
                check_blocks(types, &welcome, &self.blocks)?;
                self.blocks.add_hosts(take(types)).map_err(ProtocolError::from)?;
                (reply, self.awaited) = (self.name.take(), Awaited::Admission(welcome.limits));
            }
            (Awaited::Admission(_), ToGuest::NewBlocks(types)) => {
                self.blocks.add_hosts(types).map_err(ProtocolError::from)?;
            }
            (&mut Awaited::Admission(limits), ToGuest::Admitted(mut admission)) => {
                // The link has proved this key.
                for host in admission.players.iter_mut().filter(|player| player.peer == HOST) {
                    host.key = self.host_key;
                }
                let (blocks, early) = (take(&mut self.blocks), take(&mut self.side_packets));
                self.admitted =
                    Some(Guest::new(self.peer, admission, limits, blocks, early, self.read_bytes)?);
            }
            (Awaited::Admission(_), ToGuest::Transfer(transfer)) if transfer.is_valid() => {
                self.transfer = Some(transfer);
            }
            _ => return Err(ProtocolError::OutOfPlace.into()),
        }
        Ok(reply.map(|name| ToHost::Join(name).encode()))
    }

    /// Takes a message of a side stream, which has overtaken the admission and waits for it.
    pub fn handle_side_message(&mut self, bytes: &[u8]) -> Result<(), ProtocolError> {
        self.side_packets.admit(Packet::decode(bytes)?).map(drop)
    }

    /// This guest's number, once the host's game has begun to decide whether to let it in.
    pub fn authenticating_as(&self) -> Option<PeerId> {
        self.is_authenticating.then_some(self.peer)
    }

    /// The next packet that the host's game has sent during the handshake.
    pub fn poll_packet(&mut self) -> Option<Packet> {
        self.packets.pop_front()
    }

    /// Where the host has sent this guest, in place of admitting it.
    pub fn take_transfer(&mut self) -> Option<Transfer> {
        self.transfer.take()
    }

    /// The guest, once the host has admitted it. Later messages go to that.
    pub fn take_guest(&mut self) -> Option<Guest> {
        self.admitted.take()
    }
}

fn check_blocks(
    types: &[BlockType],
    welcome: &Welcome,
    blocks: &GuestTable,
) -> Result<(), HandshakeError> {
    let is_missing = |name: &&String| !blocks.knows(name) && !welcome.placeholders.contains(name);
    // A game may have its own copy of the starter library, from before that had these.
    let needed = types.iter().filter(|it| !it.is_variant && !it.is_replaceable);
    let missing: Vec<String> = needed.map(|it| &it.name).filter(is_missing).cloned().collect();
    if missing.is_empty() { Ok(()) } else { Err(HandshakeError::MissingBlocks(missing)) }
}

/// Lists `names`, quoted since they are another peer's text, and few enough to show to a player.
fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:.128?}")).collect();
    match names.len().checked_sub(SHOWN) {
        Some(more @ 1..) => format!("{} and {more} more", shown.join(", ")),
        _ => shown.join(", "),
    }
}
