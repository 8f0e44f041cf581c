//! The decoders that keep no state.

use std::time::Instant;

use crate::datagram::{Datagram, MAX_DATAGRAM_BYTES, Refusal, VERSION};
use crate::frame::{Bundle, Frame, Report};
use crate::reliable::{MAX_SEGMENT_BYTES, PacketHeader, ReliableStreams};
use crate::unreliable::{Fragment, MAX_FRAGMENT_BYTES, Split};
use crate::{HOST, Lane, MAIN_STREAM, MAX_REASON_BYTES};

/// Checks that a datagram has one encoding, and fits the path.
pub fn check_datagram(bytes: &[u8]) -> bool {
    let Some(datagram) = Datagram::decode(bytes) else { return false };
    assert!(bytes.len() <= MAX_DATAGRAM_BYTES);
    match datagram {
        Datagram::ForeignHello(..) => assert!(bytes.starts_with(&datagram.encode())),
        _ => assert_eq!(datagram.encode(), bytes),
    }
    true
}

pub fn datagram_samples() -> Vec<Vec<u8>> {
    let attempt = [1; 8];
    let samples = [
        Datagram::Hello(attempt, [2; 16], [3; 48]),
        Datagram::ForeignHello(attempt, VERSION + 1),
        Datagram::Retry(attempt, [2; 16]),
        Datagram::Challenge(attempt, [4; 96]),
        Datagram::Proof(attempt, [5; 64]),
        Datagram::Refusal(attempt, Refusal::WrongVersion { host: VERSION }),
        Datagram::Refusal(attempt, Refusal::WrongPassword),
        Datagram::Refusal(attempt, Refusal::Full),
        Datagram::Sealed(6, &[7; MAX_DATAGRAM_BYTES - 9]),
    ];
    samples.iter().map(Datagram::encode).collect()
}

/// Checks that a frame has one encoding, and keeps to the public limits.
pub fn check_frame(bytes: &[u8]) -> bool {
    let Some(frame) = Frame::decode(bytes) else { return false };
    assert_eq!(frame.encode(), bytes);
    match frame {
        Frame::Welcome(id) => assert!(id as i32 > HOST as i32),
        Frame::Unreliable(Fragment { split, bytes, .. }) => {
            assert!(
                bytes.len() <= MAX_FRAGMENT_BYTES && split.is_none_or(|it| it.index < it.count)
            );
        }
        Frame::Goodbye(reason) => assert!(reason.len() <= MAX_REASON_BYTES),
        Frame::Bundle(bundle) => {
            let frames = Vec::from_iter(bundle.frames().map(|frame| frame.encode()));
            assert!(frames.iter().all(|frame| check_frame(frame)));
            assert_eq!(Bundle::size_of(frames.iter().map(Vec::len)), bytes.len());
        }
        Frame::Packet(_) | Frame::Report(..) => {}
    }
    true
}

pub fn frame_samples() -> Vec<Vec<u8>> {
    let (blank, reason) = (PacketHeader::encode_blank(1, 2), "é".repeat(MAX_REASON_BYTES / 2));
    let samples = [
        Frame::Welcome(HOST + 1),
        Frame::Packet(&blank),
        Frame::Report(Report { seen_datagrams: 3, ..Report::default() }, &blank),
        Frame::Unreliable(Fragment { lane: Lane::default(), split: None, bytes: &[4; 9] }),
        Frame::Unreliable(Fragment {
            lane: Lane { number: 3, is_ordered: true },
            split: Some(Split { message: 5, index: 1, count: 3 }),
            bytes: &[4; MAX_FRAGMENT_BYTES],
        }),
        Frame::Goodbye(&reason),
    ];
    let mut samples = Vec::from_iter(samples.iter().map(Frame::encode));
    samples.push(Bundle::join(samples[1..4].to_vec()));
    samples
}

/// Checks that laminar reads a packet that passes the screen just as the screen did.
pub fn check_header(bytes: &[u8]) -> bool {
    let now = Instant::now();
    let mut receiver = ReliableStreams::new(now);
    let Ok(header) = receiver.handle_packet(now, bytes) else { return false };
    assert_eq!(receiver.delivered_segments(), u64::from(header.segment == Some(0)));
    if let Some((stream, segment)) = receiver.poll_segment() {
        let first_of_stream = [&[stream, 0, 0], &segment[..]].concat();
        assert!(segment.len() <= MAX_SEGMENT_BYTES && bytes.ends_with(&first_of_stream));
    }
    true
}

pub fn header_samples() -> Vec<Vec<u8>> {
    let now = Instant::now();
    let mut sender = ReliableStreams::new(now);
    sender.send_segment(now, MAIN_STREAM, &[1; MAX_SEGMENT_BYTES]);
    sender.send_segment(now, MAIN_STREAM, &[2; 3]);
    sender.send_segment(now, 7, &[3; 3]);
    sender.send_blank(now).expect("few packets are unacknowledged");
    std::iter::from_fn(|| sender.poll_packet()).collect()
}
