//! From a new connection to being in the game.

use std::collections::VecDeque;
use std::sync::Arc;

use loam_map::{BlockTable, BlockType};
use loam_protocol::{
    HOST, Message, Packet, PeerId, Player, PlayerKey, Rights, ToGuest, ToHost, VERSION, Welcome,
};

use crate::{ProtocolError, Replica};

/// A guest that is connected and not yet admitted.
pub struct Handshake {
    peer: PeerId,
    /// Until it has been sent.
    name: Option<String>,
    host_key: PlayerKey,
    library: Option<Arc<BlockTable>>,
    stage: Stage,
    is_authenticating: bool,
    packets: VecDeque<Packet>,
    read_bytes: usize,
}

/// What it is waiting for.
enum Stage {
    Version,
    /// With the host's block types so far.
    Welcome(Vec<BlockType>),
    Admission(Box<Replica>),
    Admitted(Box<Replica>),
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
    /// For the guest numbered `peer`, which knows the block types in `library`. With none, it
    /// takes the host's.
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
            library,
            stage: Stage::Version,
            is_authenticating: false,
            packets: VecDeque::new(),
            read_bytes: 0,
        }
    }

    /// Takes a message of the host's ordered stream, and gives the reply if there is one.
    pub fn handle_message(&mut self, bytes: &[u8]) -> Result<Option<Vec<u8>>, HandshakeError> {
        let message = ToGuest::decode(bytes).map_err(ProtocolError::from)?;
        self.read_bytes += bytes.len();
        let mut reply = None;
        self.stage = match (std::mem::replace(&mut self.stage, Stage::Version), message) {
            (Stage::Version, ToGuest::Version(VERSION)) => Stage::Welcome(Vec::new()),
            (Stage::Version, ToGuest::Version(other)) => {
                return Err(HandshakeError::OtherVersion(other));
            }
            (stage @ Stage::Welcome(_), ToGuest::Authenticate) => {
                (reply, self.is_authenticating) = (self.name.take(), true);
                stage
            }
            (stage, ToGuest::Packet(packet)) if self.is_authenticating => {
                self.packets.push_back(Packet { peer: HOST, ..packet });
                stage
            }
            (Stage::Welcome(mut known), ToGuest::NewBlocks(types))
                if known.len() + types.len() < BlockTable::MAX_TYPES =>
            {
                known.extend(types);
                Stage::Welcome(known)
            }
            (Stage::Welcome(types), ToGuest::Welcome(welcome)) => {
                reply = self.name.take();
                Stage::Admission(Box::new(self.replica_of(&welcome, types)?))
            }
            (Stage::Admission(mut replica), ToGuest::NewBlocks(types)) => {
                replica.add_blocks(types)?;
                Stage::Admission(replica)
            }
            (
                Stage::Admission(mut replica),
                ToGuest::Admitted { daylight, rights, host_name, guests },
            ) => {
                let host = Player {
                    peer: HOST,
                    name: host_name,
                    key: self.host_key,
                    rights: Rights::Builder,
                };
                replica.start(daylight, rights, [host].into_iter().chain(guests), self.read_bytes);
                Stage::Admitted(replica)
            }
            _ => return Err(ProtocolError::OutOfPlace.into()),
        };
        Ok(reply.map(|name| ToHost::Join(name).encode()))
    }

    /// This guest's number, once the host's game has begun to decide whether to let it in.
    pub fn authenticating_as(&self) -> Option<PeerId> {
        self.is_authenticating.then_some(self.peer)
    }

    /// The next packet that the host's game has sent meanwhile.
    pub fn poll_packet(&mut self) -> Option<Packet> {
        self.packets.pop_front()
    }

    /// The replica, once the host has admitted this guest. Later messages go to that.
    pub fn take_replica(&mut self) -> Option<Replica> {
        match std::mem::replace(&mut self.stage, Stage::Version) {
            Stage::Admitted(replica) => return Some(*replica),
            earlier => self.stage = earlier,
        }
        None
    }

    fn replica_of(
        &self,
        welcome: &Welcome,
        types: Vec<BlockType>,
    ) -> Result<Replica, HandshakeError> {
        let is_missing = |name: &&String| {
            self.library.as_ref().is_some_and(|library| library.id(name).is_none())
                && !welcome.placeholders.contains(name)
                && BlockType::of_color(name).is_none()
        };
        let missing = types.iter().map(|it| &it.name).filter(is_missing);
        let missing: Vec<String> = missing.cloned().collect();
        if !missing.is_empty() {
            return Err(HandshakeError::MissingBlocks(missing));
        }
        let mut replica = Replica::new(self.peer, welcome, self.library.clone());
        replica.add_blocks(types)?;
        Ok(replica)
    }
}

/// Quoted, since they are another peer's text, and few enough to show to a player.
fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    let shown: Vec<String> = names.iter().take(SHOWN).map(|name| format!("{name:.128?}")).collect();
    match names.len().checked_sub(SHOWN) {
        Some(more @ 1..) => format!("{} and {more} more", shown.join(", ")),
        _ => shown.join(", "),
    }
}
