//! A value as the bytes of Godot's `var_to_bytes`, which is how block data and world data are kept.
//!
//! Each begins with a little-endian word of its type and some flags, and is padded to whole words.

use super::Value;
use crate::chunk_bytes::take;

const BOOL: u32 = 1;
const INT: u32 = 2;
const FLOAT: u32 = 3;
const STRING: u32 = 4;
const VECTOR3: u32 = 9;
const VECTOR3I: u32 = 10;
const STRING_NAME: u32 = 21;
const NODE_PATH: u32 = 22;
const DICTIONARY: u32 = 27;
const ARRAY: u32 = 28;
const PACKED_STRINGS: u32 = 34;
/// The flag of a value in which each number takes two words.
const WIDE: u32 = 1 << 16;

impl Value {
    /// The value as bytes. Nil on its own has none.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        if *self != Self::Nil {
            self.write(&mut bytes);
        }
        bytes
    }

    /// Reads what [`Self::to_bytes`] wrote, from anyone. A typed array or dictionary becomes a
    /// plain one.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::decode(bytes, usize::MAX)
    }

    /// Reads a value. Typed arrays and dictionaries stay as their bytes from the depth `typed_from`
    /// on.
    fn decode(mut rest: &[u8], typed_from: usize) -> Option<Self> {
        if rest.is_empty() {
            Some(Self::Nil)
        } else {
            read(&mut rest, 0, typed_from).filter(|_| rest.is_empty())
        }
    }

    fn write(&self, bytes: &mut Vec<u8>) {
        let mut words = |words: &[u32]| bytes.extend(words.iter().flat_map(|it| it.to_le_bytes()));
        let halves = |kind: u32, bits: u64| [kind | WIDE, bits as u32, (bits >> 32) as u32];
        match self {
            Self::Nil => words(&[0]),
            &Self::Bool(it) => words(&[BOOL, it.into()]),
            &Self::Int(it) if i32::try_from(it).is_ok() => words(&[INT, it as u32]),
            &Self::Int(it) => words(&halves(INT, it as u64)),
            &Self::Float(it) if f64::from(it as f32) == it => {
                words(&[FLOAT, (it as f32).to_bits()])
            }
            &Self::Float(it) => words(&halves(FLOAT, it.to_bits())),
            Self::Vector3(it) => words(&[VECTOR3, it.x.to_bits(), it.y.to_bits(), it.z.to_bits()]),
            Self::Point(it) => {
                words(&[VECTOR3 | WIDE]);
                bytes.extend(it.to_array().into_iter().flat_map(f64::to_le_bytes));
            }
            Self::Vector3i(it) => words(&[VECTOR3I, it.x as u32, it.y as u32, it.z as u32]),
            Self::String(text) | Self::StringName(text) => {
                let kind = if matches!(self, Self::String(_)) { STRING } else { STRING_NAME };
                words(&[kind, text.len() as u32]);
                bytes.extend(text.bytes());
                bytes.resize(bytes.len().next_multiple_of(4), 0);
            }
            Self::Array(items) => {
                words(&[ARRAY, items.len() as u32]);
                items.iter().for_each(|item| item.write(bytes));
            }
            Self::Dictionary(entries) => {
                words(&[DICTIONARY, entries.len() as u32]);
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|it| it.write(bytes));
            }
            Self::Other(own) => bytes.extend_from_slice(own),
        }
    }
}

fn read(rest: &mut &[u8], depth: usize, typed_from: usize) -> Option<Value> {
    let whole = *rest;
    let header = word(rest).filter(|_| depth <= Value::MAX_DEPTH)?;
    let (kind, flags) = (header & 0xff, header >> 16);
    let mut three = || Some([word(rest)?, word(rest)?, word(rest)?]);
    Some(match (kind, flags) {
        (0, _) => Value::Nil,
        (BOOL, _) => Value::Bool(word(rest)? != 0),
        (INT, 0) => Value::Int((word(rest)? as i32).into()),
        (INT, _) => Value::Int(i64::from_le_bytes(take(rest)?)),
        (FLOAT, 0) => Value::Float(f32::from_bits(word(rest)?).into()),
        (FLOAT, _) => Value::Float(f64::from_le_bytes(take(rest)?)),
        (STRING, _) => Value::String(str::from_utf8(sized(rest, 1)?).ok()?.into()),
        (STRING_NAME, _) => Value::StringName(str::from_utf8(sized(rest, 1)?).ok()?.into()),
        (VECTOR3, 0) => Value::Vector3(three()?.map(f32::from_bits).into()),
        (VECTOR3, _) => {
            let parts = [take(rest)?, take(rest)?, take(rest)?];
            Value::Point(parts.map(f64::from_le_bytes).into())
        }
        (ARRAY | DICTIONARY, 1..) if depth >= typed_from => {
            *rest = whole;
            read(rest, depth, usize::MAX)?;
            Value::Other(whole[..whole.len() - rest.len()].into())
        }
        (VECTOR3I, _) => Value::Vector3i(three()?.map(|bits| bits as i32).into()),
        (ARRAY, _) => {
            let items = (0..count(rest, flags & 3)?).map(|_| read(rest, depth + 1, typed_from));
            Value::Array(items.collect::<Option<_>>()?)
        }
        (DICTIONARY, _) => {
            let entries = (0..count(rest, flags & 15)?)
                .map(|_| read(rest, depth + 1, typed_from).zip(read(rest, depth + 1, typed_from)));
            Value::Dictionary(entries.collect::<Option<_>>()?)
        }
        (_, 0) => {
            skip(kind, rest).map(|()| Value::Other(whole[..whole.len() - rest.len()].into()))?
        }
        _ => return None,
    })
}

/// Steps over a plain value that is only passed on.
fn skip(kind: u32, rest: &mut &[u8]) -> Option<()> {
    // From Vector2 to Color, and from PackedByteArray to PackedVector4Array.
    const WORDS: [usize; 16] = [2, 2, 4, 4, 3, 3, 6, 4, 4, 4, 4, 6, 9, 12, 16, 4];
    const ITEM_BYTES: [usize; 10] = [1, 4, 8, 4, 8, 0, 8, 12, 16, 16];
    let texts =
        |rest: &mut &[u8], count: u64| (0..count).try_for_each(|_| sized(rest, 1).map(drop));
    match kind {
        5..=20 => rest.split_off(..4 * WORDS[kind as usize - 5]).map(drop),
        NODE_PATH => {
            let [names, subnames, _flags] = [word(rest)? & !(1 << 31), word(rest)?, word(rest)?];
            texts(rest, u64::from(names) + u64::from(subnames))
        }
        PACKED_STRINGS => word(rest).and_then(|count| texts(rest, count.into())),
        29..=38 => sized(rest, ITEM_BYTES[kind as usize - 29]).map(drop),
        _ => None,
    }
}

/// The length of a collection. Each two bits of `typing` are 1 if a built-in type comes first.
fn count(rest: &mut &[u8], typing: u32) -> Option<u32> {
    for kind in [typing & 3, typing >> 2] {
        match kind {
            0 => {}
            1 => _ = word(rest)?,
            _ => return None,
        }
    }
    Some(word(rest)? & !(1 << 31))
}

/// Reads a count, and the bytes of that many items.
fn sized<'a>(rest: &mut &'a [u8], item_bytes: usize) -> Option<&'a [u8]> {
    let length = (word(rest)? as usize).checked_mul(item_bytes)?;
    Some(&rest.split_off(..length.checked_next_multiple_of(4)?)?[..length])
}

fn word(rest: &mut &[u8]) -> Option<u32> {
    take(rest).map(u32::from_le_bytes)
}

/// Typed arrays and dictionaries, such as an `Array[int]`, for code that has to give them back as
/// such. Each is a [`Value::Other`]. After its first word come the types of its keys and values,
/// where set.
impl Value {
    /// As [`Self::from_bytes`], but typed arrays and dictionaries stay as they are.
    pub fn from_typed_bytes(bytes: &[u8]) -> Option<Self> {
        Self::decode(bytes, 0)
    }

    /// The plain form of a typed array or dictionary. Any other value stays as it is.
    pub fn untyped(&self) -> Self {
        match self {
            Self::Other(bytes) if self.is_typed() => Self::decode(bytes, 1).unwrap_or_default(),
            _ => self.clone(),
        }
    }

    /// The value with the type of `model`, if `model` is a typed collection that could hold all its
    /// contents.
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

    /// The value as the type `kind`, where that loses nothing.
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
