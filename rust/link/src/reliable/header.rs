//! The two shapes of laminar packet that are let through: a segment, and a blank.
//!
//! Anything else costs memory that nothing bounds. laminar keeps buffers for fragments, and for
//! each of up to 256 streams.

use crate::reader::ByteReader;

/// With laminar's header and the encryption, a segment fills one datagram.
pub const MAX_SEGMENT_BYTES: usize = 1150;

/// The one ordered stream.
pub const STREAM: u8 = 0;

/// laminar's checksum of its version, then "not a fragment" and "reliable".
const PREAMBLE: [u8; 4] = [0x54, 0x09, 0, 1];
const UNORDERED: u8 = 0;
const ORDERED: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PacketHeader {
    /// The packet's number, counting every packet. A resend gets a new number.
    pub sequence: u16,
    /// The newest sequence number that the sender has received.
    pub acknowledged: u16,
    /// The place in the stream, unless the packet is blank.
    pub segment: Option<u16>,
}

impl PacketHeader {
    pub fn decode(packet: &[u8]) -> Option<Self> {
        let mut reader = ByteReader(packet);
        let (preamble, ordering) = (reader.array()?, reader.u8()?);
        let (sequence, acknowledged) = (reader.u16()?, reader.u16()?);
        let _earlier_acknowledgements = reader.u32()?;
        let segment = match (preamble, ordering) {
            (PREAMBLE, UNORDERED) => None,
            (PREAMBLE, ORDERED) => {
                let (id, stream, payload) = (reader.u16()?, reader.u8()?, reader.rest());
                if stream != STREAM || payload.len() > MAX_SEGMENT_BYTES {
                    return None;
                }
                Some(id)
            }
            _ => return None,
        };
        reader.finish(Self { sequence, acknowledged, segment })
    }

    /// A blank packet that acknowledges one packet and no other.
    pub fn encode_blank(sequence: u16, acknowledged: u16) -> Vec<u8> {
        [&PREAMBLE[..], &[UNORDERED], &sequence.to_be_bytes(), &acknowledged.to_be_bytes(), &[0; 4]]
            .concat()
    }
}
