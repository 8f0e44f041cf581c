//! What guests may know of a game's data. A key that begins with `_` stays on the host.

use std::borrow::Cow;
use std::sync::Arc;

use crate::{BlockData, Chunk, Edit, Value};

/// Whether the value of this key or property stays on the host.
pub fn is_private(name: &str) -> bool {
    name.starts_with('_')
}

impl Value {
    /// The value without its private keys, however deep they are.
    pub fn public(&self) -> Self {
        match self {
            Self::Array(items) => Self::Array(items.iter().map(Self::public).collect()),
            Self::Dictionary(entries) => Self::Dictionary(
                (entries.iter())
                    .filter(|(key, _)| !is_private_key(key))
                    .map(|(key, value)| (key.public(), value.public()))
                    .collect(),
            ),
            Self::Other(_) if self.has_private_keys() => self.untyped().public(),
            other => other.clone(),
        }
    }

    /// Whether the value has a private key anywhere.
    pub fn has_private_keys(&self) -> bool {
        match self {
            Self::Array(items) => items.iter().any(Self::has_private_keys),
            Self::Dictionary(entries) => entries.iter().any(|(key, value)| {
                is_private_key(key) || key.has_private_keys() || value.has_private_keys()
            }),
            Self::Other(_) if self.is_typed() => self.untyped().has_private_keys(),
            _ => false,
        }
    }
}

impl Chunk {
    /// The chunk without the private keys of its blocks' data.
    pub fn public(&self) -> Self {
        let mut public = self.clone();
        for (cell, data) in self.all_data() {
            if let Some(data) = without_private_keys(data) {
                public.set_data(cell, &data);
            }
        }
        public
    }
}

impl Edit {
    /// The edit without the private keys of the data that it brings.
    #[inline]
    pub fn public(&self) -> Cow<'_, Self> {
        Cow::Owned(match *self {
            Self::Data { cell, ref data } => {
                Self::Data { cell, data: without_private_keys(data).unwrap_or(data.clone()) }
            }
            Self::Paste { ref volume, at, turn } if volume.has_data() => {
                Self::Paste { volume: Arc::new(volume.with_chunks(Chunk::public)), at, turn }
            }
            Self::Patch(ref patch) if patch.has_data() => {
                Self::Patch(Arc::new(patch.with_chunks(Chunk::public)))
            }
            _ => return Cow::Borrowed(self),
        })
    }
}

fn is_private_key(key: &Value) -> bool {
    key.as_text().is_some_and(|name| is_private(name))
}

/// `data` without its private keys. `None` if all of `data` is public. If all is private, an empty
/// dictionary is left and not an absence of data, so that a paste still replaces the guest's older
/// data as it does the host's.
fn without_private_keys(data: &BlockData) -> Option<BlockData> {
    if !data.contains(&b'_') {
        return None;
    }
    let public = match Value::from_bytes(data) {
        Some(value) if !value.has_private_keys() => return None,
        Some(value) => value.public(),
        None => Value::record([]),
    };
    Some(public.to_bytes().into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LocalCell;

    #[test]
    fn private_keys_go_at_any_depth_and_all_else_stays() {
        let lock = |entries: &[_]| Value::Array([Value::record(entries.to_vec())].into());
        let (code, kind) = (("_code", Value::Int(4711)), ("lock_kind", "_iron".into()));
        let hidden = Value::Dictionary([(Value::StringName("_a".into()), Value::Int(1))].into());
        let chest = Value::record([code.clone(), ("locks", lock(&[code, kind.clone()]))]);
        let cells = [0, 1, 2].map(|x| LocalCell::new(x, 0, 0));
        let mut chunk = Chunk::AIR;
        for (cell, bytes) in
            cells.into_iter().zip([chest.to_bytes(), hidden.to_bytes(), b"_".into()])
        {
            chunk.set_data(cell, &bytes.into());
        }

        let public = chunk.public();
        let seen = cells.map(|cell| Value::from_bytes(public.data(cell).unwrap()).unwrap());
        let nothing = Value::record([]);
        assert_eq!(seen, [Value::record([("locks", lock(&[kind]))]), nothing.clone(), nothing]);
    }
}
