//! Encryption of frames, and refusal of replays.

use snow::StatelessTransportState;

use crate::datagram::{Datagram, MAX_DATAGRAM_BYTES};

/// A datagram's kind and its number.
const HEADER_BYTES: usize = 1 + size_of::<u64>();
const TAG_BYTES: usize = 16;

/// The most that a datagram holds.
pub const MAX_PLAINTEXT_BYTES: usize = MAX_DATAGRAM_BYTES - HEADER_BYTES - TAG_BYTES;

/// A datagram that this many later ones have overtaken is dropped.
const REPLAY_WINDOW: usize = 2048;

pub struct Cipher {
    noise: StatelessTransportState,
    sealed: u64,
    /// `snow` decrypts a datagram as often as it is asked to, so replays are caught here. Each
    /// slot holds the lowest number that is still new, among those that share the slot.
    lowest_new: Box<[u64; REPLAY_WINDOW]>,
    newest_opened: u64,
}

impl Cipher {
    pub fn new(noise: StatelessTransportState) -> Self {
        Self { noise, sealed: 0, lowest_new: Box::new([0; REPLAY_WINDOW]), newest_opened: 0 }
    }

    /// Makes the datagram for some frames. Datagrams are numbered from 0, and the number is the nonce.
    pub fn seal(&mut self, plaintext: &[u8]) -> Vec<u8> {
        let number = self.sealed;
        self.sealed += 1;
        let mut datagram = Vec::with_capacity(HEADER_BYTES + plaintext.len() + TAG_BYTES);
        Datagram::Sealed(number, &[]).write(&mut datagram);
        datagram.resize(HEADER_BYTES + plaintext.len() + TAG_BYTES, 0);
        self.noise
            .write_message(number, plaintext, &mut datagram[HEADER_BYTES..])
            .expect("a datagram is far shorter than the longest Noise message");
        datagram
    }

    /// Gives the plaintext, if the peer sealed it and it has not been opened before.
    pub fn open(&mut self, number: u64, ciphertext: &[u8]) -> Option<Vec<u8>> {
        let lowest_new = &mut self.lowest_new[number as usize % REPLAY_WINDOW];
        if number < *lowest_new || self.newest_opened.saturating_sub(number) >= REPLAY_WINDOW as u64
        {
            return None;
        }
        let mut plaintext = vec![0; ciphertext.len().checked_sub(TAG_BYTES)?];
        self.noise.read_message(number, ciphertext, &mut plaintext).ok()?;
        *lowest_new = number.checked_add(1)?;
        self.newest_opened = self.newest_opened.max(number);
        Some(plaintext)
    }
}
