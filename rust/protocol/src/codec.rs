//! Values to bytes and back. Only this file knows bincode.

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

/// No decoding allocates more than this, whatever lengths the bytes claim.
const LIMIT_BYTES: usize = 4 << 20;

/// Bytes that are no message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a malformed message: {0}")]
pub struct DecodeError(pub(crate) String);

/// Something that crosses the wire.
pub trait Message: Serialize + DeserializeOwned {
    /// The bytes of the message.
    fn encode(&self) -> Vec<u8> {
        bincode::serde::encode_to_vec(self, bincode::config::standard())
            .expect("messages hold only what bincode can encode")
    }

    /// The message in `bytes`, which may come from anyone.
    fn decode(bytes: &[u8]) -> Result<Self, DecodeError> {
        let config = bincode::config::standard().with_limit::<LIMIT_BYTES>();
        match bincode::serde::decode_from_slice(bytes, config) {
            Ok((message, length)) if length == bytes.len() => Ok(message),
            Ok(_) => Err(DecodeError("it has bytes left over".into())),
            Err(error) => Err(DecodeError(error.to_string())),
        }
    }
}

/// The bytes of a message that ends in a list, from those of the `empty` message and of each item.
pub(crate) fn join_list<'a>(
    empty: &impl Message,
    items: impl ExactSizeIterator<Item = &'a [u8]> + Clone,
) -> Vec<u8> {
    // bincode writes a length below 251 as one byte.
    let length = u8::try_from(items.len()).ok().filter(|&it| it < 251).expect("the list is short");
    let mut bytes = Vec::with_capacity(8 + items.clone().map(<[u8]>::len).sum::<usize>());
    bincode::serde::encode_into_std_write(empty, &mut bytes, bincode::config::standard())
        .expect("messages hold only what bincode can encode");
    bytes.pop();
    bytes.push(length);
    items.for_each(|item| bytes.extend_from_slice(item));
    bytes
}

/// Writes a field of bytes, which serde would otherwise write one by one. They come out the same.
pub(crate) fn write_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}
