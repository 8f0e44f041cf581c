//! Typed arrays and dictionaries, such as an `Array[int]`, for code that has to give them back as such.
//!
//! One is a [`Value::Other`]. After its first word come the types of its keys and values, where set.

use super::Value;
use super::bytes::{ARRAY, DICTIONARY, FLOAT, STRING_NAME, VECTOR3, VECTOR3I, word};

impl Value {
    /// As [`Self::from_bytes`], but typed arrays and dictionaries stay as they are.
    pub fn from_typed_bytes(bytes: &[u8]) -> Option<Self> {
        Self::decode(bytes, 0)
    }

    /// Its plain array or dictionary if it is a typed one, and else itself.
    pub fn untyped(&self) -> Self {
        match self {
            Self::Other(bytes) if self.is_typed() => Self::decode(bytes, 1).unwrap_or_default(),
            _ => self.clone(),
        }
    }

    /// It with the type of `model`, if that is a typed collection which could hold all that is in it.
    pub fn typed_like(self, model: &Self) -> Self {
        self.typed_bytes(model).map_or(self, |bytes| Self::Other(bytes.into()))
    }

    pub(crate) fn is_typed(&self) -> bool {
        let Self::Other(bytes) = self else { return false };
        bytes.first().is_some_and(|&kind| matches!(kind.into(), ARRAY | DICTIONARY))
    }

    fn typed_bytes(&self, model: &Self) -> Option<Vec<u8>> {
        let Self::Other(whole) = model else { return None };
        let mut rest = &whole[..];
        let header = word(&mut rest)?;
        let mut next_type = |shift: u32| (header >> shift & 3 != 0).then(|| word(&mut rest))?;
        let (count, parts): (_, Vec<_>) = match (self, header & 0xff) {
            (Self::Array(items), ARRAY) => {
                let kind = next_type(16);
                (items.len(), items.iter().map(|item| (item, kind)).collect())
            }
            (Self::Dictionary(entries), DICTIONARY) => {
                let [keys, values] = [16, 18].map(next_type);
                let parts = entries.iter().flat_map(|(key, value)| [(key, keys), (value, values)]);
                (entries.len(), parts.collect())
            }
            _ => return None,
        };
        let mut bytes = whole[..whole.len() - rest.len()].to_vec();
        bytes.extend((count as u32).to_le_bytes());
        for (part, kind) in parts {
            let start = bytes.len();
            part.converted(kind).write(&mut bytes);
            if kind.is_some_and(|kind| kind != u32::from(bytes[start])) {
                return None;
            }
        }
        Some(bytes)
    }

    /// As the type `kind`, where that loses nothing.
    fn converted(&self, kind: Option<u32>) -> Self {
        match (self, kind) {
            (&Self::Int(it), Some(FLOAT)) if (it as f64) as i64 == it => Self::Float(it as f64),
            (Self::String(text), Some(STRING_NAME)) => Self::StringName(text.clone()),
            (Self::Vector3i(it), Some(VECTOR3)) => Self::point(it.as_dvec3()),
            (&Self::Vector3(it), Some(VECTOR3I)) if it.as_ivec3().as_vec3() == it => {
                Self::Vector3i(it.as_ivec3())
            }
            _ => self.clone(),
        }
    }
}
