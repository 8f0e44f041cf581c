//! A departure, sealed so that the guest who carries it can neither read nor change it.

use blake2::{Blake2s256, Digest};
use chacha20poly1305::{AeadInOut, KeyInit, XChaCha20Poly1305};
use loam_protocol::{Message, PlayerKey};
use serde::{Deserialize, Serialize};

use super::record::{Departure, Redeemed};

const NONCE_BYTES: usize = 24;
const TAG_BYTES: usize = 16;

#[derive(Serialize, Deserialize)]
pub(crate) struct Ticket {
    pub departure: Departure,
    /// What the sender knows to be redeemed.
    pub redeemed: Redeemed,
}

impl Message for Ticket {}

/// What the servers that share a secret seal tickets with.
#[derive(Clone)]
pub(crate) struct TicketKey(XChaCha20Poly1305);

impl TicketKey {
    pub fn new(secret: &str) -> Self {
        let key: [u8; 32] =
            Blake2s256::new().chain_update("loam transfer").chain_update(secret).finalize().into();
        Self(XChaCha20Poly1305::new(&key.into()))
    }

    /// A nonce, the encrypted `ticket` and a tag. It opens only for that `player`.
    pub fn seal(&self, ticket: &Ticket, player: &PlayerKey) -> Vec<u8> {
        let (mut nonce, mut body) = ([0; NONCE_BYTES], ticket.encode());
        getrandom::fill(&mut nonce).expect("the operating system gives random bytes");
        let tag = self.0.encrypt_inout_detached(&nonce.into(), player, body.as_mut_slice().into());
        [&nonce[..], &body[..], &tag.expect("a ticket is far below the cipher's limit")[..]]
            .concat()
    }

    /// The ticket in `bytes`, if a server with this secret has sealed it for `player`.
    pub fn open(&self, bytes: &[u8], player: &PlayerKey) -> Option<Ticket> {
        let (&nonce, rest) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        let (body, &tag) = rest.split_last_chunk::<TAG_BYTES>()?;
        let mut body = body.to_vec();
        self.0
            .decrypt_inout_detached(&nonce.into(), player, body.as_mut_slice().into(), &tag.into())
            .ok()?;
        Ticket::decode(&body).ok()
    }
}

/// The fuzz target of tickets.
pub mod fuzzing {
    use loam_items::stored::SLOTS;
    use loam_map::Value;

    use super::*;
    use crate::transfer::{Belongings, TicketId, TransferRecord};

    /// Takes `bytes` for a sealed ticket, for a save's record, and for what is in a ticket, which is
    /// then redeemed. Tells whether they are a valid ticket.
    pub fn check_ticket(bytes: &[u8]) -> bool {
        let (key, player) = (TicketKey::new("secret"), [2; 32]);
        assert!(key.open(bytes, &player).is_none(), "a ticket was forged");
        let mut record: TransferRecord = serde_json::from_slice(bytes).unwrap_or_default();
        let Ok(ticket) = Ticket::decode(bytes) else { return false };
        let sealed = key.seal(&ticket, &player);
        assert!(key.open(&sealed, &[3; 32]).is_none(), "another player can use it");
        let Ticket { departure, redeemed } = key.open(&sealed, &player).expect("it was sealed");
        record.redeem(departure.id, &redeemed);
        assert!(record.redeemed.contains(departure.id));
        departure.belongings.joined_with(belongings(), 9).is_some()
    }

    /// What is in a valid ticket.
    pub fn ticket_samples() -> Vec<Vec<u8>> {
        let mut record = TransferRecord::default();
        record.redeem(TicketId { run: 5, number: 2 }, &Redeemed::default());
        let id = TicketId { run: 7, number: 1 };
        let departure = Departure { id, to: "mine".into(), belongings: belongings() };
        vec![Ticket { departure, redeemed: record.redeemed }.encode()]
    }

    fn belongings() -> Belongings {
        let slots = [Value::Nil, Value::Array(["log".into(), Value::Int(3)].into())];
        let data = Value::record([("gold", Value::Int(5)), (SLOTS, Value::Array(slots.into()))]);
        let object = Value::record([("properties", Value::record([("life", Value::Int(9))]))]);
        Belongings { data: data.to_bytes(), object: object.to_bytes() }
    }
}
