//! The two shapes of laminar packet that are let through: a segment, and a blank.
//!
//! Anything else costs memory that nothing bounds. laminar keeps buffers for fragments, and for
//! each of up to 256 streams.

use crate::StreamId;
use crate::reader::ByteReader;

/// With the headers and the encryption, a segment fills one datagram.
pub const MAX_SEGMENT_BYTES: usize = 1150;

/// The one stream of laminar's, which numbers the segments of all of ours.
pub const STREAM: u8 = 0;

/// How much of a packet with a segment is laminar's own.
pub const ORDERED_HEADER_BYTES: usize = 16;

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
    /// The id of the packet's segment, unless the packet is blank.
    pub segment: Option<u16>,
}

/// A piece of one stream. It is the payload of laminar's packet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    pub stream: StreamId,
    /// How many segments of its stream came before it.
    pub place: u16,
    pub bytes: &'a [u8],
}

impl<'a> Segment<'a> {
    pub fn decode(payload: &'a [u8]) -> Option<Self> {
        let mut reader = ByteReader(payload);
        let segment = Self { stream: reader.u8()?, place: reader.u16()?, bytes: reader.rest() };
        (segment.bytes.len() <= MAX_SEGMENT_BYTES).then_some(segment)
    }

    pub fn encode(&self) -> Vec<u8> {
        [&[self.stream][..], &self.place.to_be_bytes(), self.bytes].concat()
    }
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
                if stream != STREAM || Segment::decode(payload).is_none() {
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
