//! The datagrams, as anyone on the path sees them.

use std::net::SocketAddr;

use crate::reader::ByteReader;

/// The protocol's version. Raise it whenever the meaning of any datagram or frame changes.
pub const VERSION: u16 = 4;

/// The longest datagram. It fits the smallest packet that IPv6 promises to carry, so that nothing
/// is fragmented.
pub const MAX_DATAGRAM_BYTES: usize = 1200;

/// A guest's random name for one attempt to join. Replies repeat it, so only someone who saw the
/// request can answer it.
pub type AttemptId = [u8; 8];

/// Proof that an address can receive.
pub type Cookie = [u8; 16];

/// The first of the three messages of the Noise handshake.
pub type NoiseHello = [u8; 48];
pub type NoiseChallenge = [u8; 96];
pub type NoiseProof = [u8; 64];

/// A datagram to put on the network.
#[derive(Clone)]
pub struct Transmit {
    pub to: SocketAddr,
    pub bytes: Vec<u8>,
}

/// A decoded datagram. Every version must keep the start of a hello, up to its version, and the
/// refusal of a wrong one. That is how any two versions can tell a player that they differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Datagram<'a> {
    Hello(AttemptId, Cookie, NoiseHello),
    /// A hello in another version, of which no more can be read.
    ForeignHello(AttemptId, u16),
    Retry(AttemptId, Cookie),
    Challenge(AttemptId, NoiseChallenge),
    Proof(AttemptId, NoiseProof),
    Refusal(AttemptId, Refusal),
    /// Encrypted frames, and their datagram's number among those that its sender has sealed.
    Sealed(u64, &'a [u8]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    WrongVersion { host: u16 },
    WrongPassword,
    Full,
}

const HELLO: u8 = 1;
const WRONG_VERSION: u8 = 2;
const WRONG_PASSWORD: u8 = 3;
const FULL: u8 = 4;
const RETRY: u8 = 5;
const CHALLENGE: u8 = 6;
const PROOF: u8 = 7;
const SEALED: u8 = 8;

/// Keeps a host from answering other protocols' stray datagrams.
const MAGIC: [u8; 4] = *b"loam";

impl<'a> Datagram<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        if bytes.len() > MAX_DATAGRAM_BYTES {
            return None;
        }
        let mut reader = ByteReader(bytes);
        let datagram = match reader.u8()? {
            HELLO => {
                let attempt = reader.array()?;
                match (reader.array()?, reader.u16()?) {
                    (MAGIC, VERSION) => Self::Hello(attempt, reader.array()?, reader.array()?),
                    (MAGIC, version) => return Some(Self::ForeignHello(attempt, version)),
                    _ => return None,
                }
            }
            WRONG_VERSION => {
                let (attempt, host) = (reader.array()?, reader.u16()?);
                Self::Refusal(attempt, Refusal::WrongVersion { host })
            }
            WRONG_PASSWORD => Self::Refusal(reader.array()?, Refusal::WrongPassword),
            FULL => Self::Refusal(reader.array()?, Refusal::Full),
            RETRY => Self::Retry(reader.array()?, reader.array()?),
            CHALLENGE => Self::Challenge(reader.array()?, reader.array()?),
            PROOF => Self::Proof(reader.array()?, reader.array()?),
            SEALED => Self::Sealed(reader.u64()?, reader.rest()),
            _ => return None,
        };
        reader.finish(datagram)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let mut join = |kind: u8, fields: &[&[u8]]| {
            out.push(kind);
            fields.iter().for_each(|field| out.extend_from_slice(field));
        };
        match self {
            Self::Hello(attempt, cookie, noise) => {
                join(HELLO, &[attempt, &MAGIC, &VERSION.to_be_bytes(), cookie, noise])
            }
            Self::ForeignHello(attempt, version) => {
                join(HELLO, &[attempt, &MAGIC, &version.to_be_bytes()])
            }
            Self::Refusal(attempt, Refusal::WrongVersion { host }) => {
                join(WRONG_VERSION, &[attempt, &host.to_be_bytes()])
            }
            Self::Refusal(attempt, Refusal::WrongPassword) => join(WRONG_PASSWORD, &[attempt]),
            Self::Refusal(attempt, Refusal::Full) => join(FULL, &[attempt]),
            Self::Retry(attempt, cookie) => join(RETRY, &[attempt, cookie]),
            Self::Challenge(attempt, noise) => join(CHALLENGE, &[attempt, noise]),
            Self::Proof(attempt, noise) => join(PROOF, &[attempt, noise]),
            Self::Sealed(number, ciphertext) => join(SEALED, &[&number.to_be_bytes(), ciphertext]),
        }
    }

    pub fn to(&self, to: SocketAddr) -> Transmit {
        Transmit { to, bytes: self.encode() }
    }
}
