//! What a sealed datagram holds: one frame, which may be a bundle of others.

use crate::reader::ByteReader;
use crate::unreliable::Fragment;
use crate::{HOST, MAX_REASON_BYTES, PeerId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frame<'a> {
    /// Tells a guest that it is admitted, and its id.
    Welcome(PeerId),
    /// A packet of laminar's.
    Packet(&'a [u8]),
    /// A report, and a packet of laminar's unless the slice is empty. The report travels beside
    /// the packet, not in it, so that it is never resent once stale.
    Report(Report, &'a [u8]),
    /// An unreliable message, or a part of one.
    Unreliable(Fragment<'a>),
    /// Ends the session, with a reason.
    Goodbye(&'a str),
    /// Several frames that share a datagram.
    Bundle(Bundle<'a>),
}

/// Frames other than bundles and goodbyes, each after its length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bundle<'a>(&'a [u8]);

/// What has arrived so far. The counts only grow, so a lost report costs nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// One more than the number of the newest datagram.
    pub seen_datagrams: u64,
    /// How long ago the newest datagram arrived, which is no part of the round trip.
    pub held_micros: u32,
    /// The size of all frames, which falls behind what was sent by what was lost.
    pub received_bytes: u64,
    /// Segments of all streams, up to the first gap.
    pub delivered_segments: u64,
    /// How many segments the receiver has room for, counted from the start of the session.
    pub allowed_segments: u64,
}

const WELCOME: u8 = 1;
const PACKET: u8 = 2;
const REPORT: u8 = 3;
const UNRELIABLE: u8 = 4;
const GOODBYE: u8 = 5;
const BUNDLE: u8 = 6;

impl<'a> Frame<'a> {
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = ByteReader(bytes);
        let frame = match reader.u8()? {
            WELCOME => Self::Welcome(reader.u32()?),
            PACKET => Self::Packet(reader.rest()),
            REPORT => Self::Report(Report::decode(&mut reader)?, reader.rest()),
            UNRELIABLE => Self::Unreliable(Fragment::decode(&mut reader)?),
            GOODBYE => Self::Goodbye(str::from_utf8(reader.rest()).ok()?),
            BUNDLE => Self::Bundle(Bundle::decode(reader.rest())?),
            _ => return None,
        };
        reader.finish(frame).filter(Self::is_within_limits)
    }

    fn is_within_limits(&self) -> bool {
        match *self {
            Self::Welcome(id) => id > HOST && i32::try_from(id).is_ok(),
            Self::Unreliable(fragment) => fragment.is_within_limits(),
            Self::Goodbye(reason) => reason.len() <= MAX_REASON_BYTES,
            Self::Packet(_) | Self::Report(..) | Self::Bundle(_) => true,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        match *self {
            Self::Welcome(id) => [&[WELCOME], &id.to_be_bytes()[..]].concat(),
            Self::Packet(packet) => [&[PACKET], packet].concat(),
            Self::Report(report, packet) => [&[REPORT], &report.encode()[..], packet].concat(),
            Self::Unreliable(fragment) => [&[UNRELIABLE], &fragment.encode()[..]].concat(),
            Self::Goodbye(reason) => [&[GOODBYE], reason.as_bytes()].concat(),
            Self::Bundle(Bundle(frames)) => [&[BUNDLE], frames].concat(),
        }
    }
}

impl<'a> Bundle<'a> {
    /// Makes one frame of some encoded ones. A lone one stays as it is.
    pub fn join(mut frames: Vec<Vec<u8>>) -> Vec<u8> {
        if frames.len() == 1 {
            return frames.remove(0);
        }
        let mut bundle = Vec::with_capacity(Self::size_of(frames.iter().map(Vec::len)));
        bundle.push(BUNDLE);
        for frame in frames {
            bundle.extend_from_slice(&(frame.len() as u16).to_be_bytes());
            bundle.extend_from_slice(&frame);
        }
        bundle
    }

    /// The size of a bundle of frames with these lengths.
    pub fn size_of(lengths: impl Iterator<Item = usize>) -> usize {
        1 + lengths.map(|length| size_of::<u16>() + length).sum::<usize>()
    }

    pub fn frames(self) -> impl Iterator<Item = Frame<'a>> {
        let mut reader = ByteReader(self.0);
        std::iter::from_fn(move || Self::next_frame(&mut reader))
    }

    fn decode(bytes: &'a [u8]) -> Option<Self> {
        let mut reader = ByteReader(bytes);
        while !reader.0.is_empty() {
            Self::next_frame(&mut reader)?;
        }
        Some(Self(bytes))
    }

    fn next_frame(reader: &mut ByteReader<'a>) -> Option<Frame<'a>> {
        let length = reader.u16()?;
        let bytes = reader.0.split_off(..usize::from(length))?;
        (!matches!(*bytes.first()?, BUNDLE | GOODBYE)).then(|| Frame::decode(bytes))?
    }
}

impl Report {
    fn decode(reader: &mut ByteReader) -> Option<Self> {
        Some(Self {
            seen_datagrams: reader.u64()?,
            held_micros: reader.u32()?,
            received_bytes: reader.u64()?,
            delivered_segments: reader.u64()?,
            allowed_segments: reader.u64()?,
        })
    }

    fn encode(&self) -> Vec<u8> {
        [
            &self.seen_datagrams.to_be_bytes()[..],
            &self.held_micros.to_be_bytes(),
            &self.received_bytes.to_be_bytes(),
            &self.delivered_segments.to_be_bytes(),
            &self.allowed_segments.to_be_bytes(),
        ]
        .concat()
    }
}
