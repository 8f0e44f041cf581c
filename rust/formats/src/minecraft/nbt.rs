//! NBT within limits. `fastnbt` decodes it, but would recurse and allocate as far as a file says.

use std::collections::HashMap;
use std::fmt;
use std::io::{ErrorKind, Read};

use fastnbt::{DeOpts, Tag, Value};
use flate2::read::MultiGzDecoder;
use glam::IVec3;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::error::{FormatError, damaged};
use crate::reading::{NBT, take, take_array};

const MAX_DEPTH: usize = 128;
/// A compound takes about as much memory as this many other values.
const COMPOUND_COST: usize = 3;

/// Tags at the top that nothing reads. In a chunk they can take longer to decode than all the rest.
const UNUSED: [&str; 5] = ["block_ticks", "fluid_ticks", "structures", "Entities", "entities"];

pub type Tags = HashMap<String, Value>;

#[derive(Clone, Copy)]
pub struct Limits {
    /// The most bytes once unpacked.
    pub bytes: usize,
    /// The most values, of which each takes up to about 128 bytes of memory. An array is one.
    pub values: usize,
}

/// Named values. The error for one that is missing or of another type names it.
#[derive(Clone, Copy)]
pub struct Compound<'a>(pub &'a Tags);

/// Reads a file that may be packed with gzip.
pub fn read_file(bytes: &[u8], limits: Limits) -> Result<Tags, FormatError> {
    match bytes {
        [0x1f] | [0x1f, 0x8b, ..] => read(&unpack(MultiGzDecoder::new(bytes), limits)?, limits),
        _ => read(bytes, limits),
    }
}

/// All that `decoder` gives.
pub fn unpack(decoder: impl Read, limits: Limits) -> Result<Vec<u8>, FormatError> {
    let mut bytes = Vec::new();
    match decoder.take(limits.bytes as u64).read_to_end(&mut bytes) {
        Ok(length) if length == limits.bytes => Err(too_long(limits)),
        Ok(_) => Ok(bytes),
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(FormatError::Cut),
        Err(error) => Err(damaged(error)),
    }
}

pub fn read(bytes: &[u8], limits: Limits) -> Result<Tags, FormatError> {
    NBT.check(bytes)?;
    if bytes.len() >= limits.bytes {
        return Err(too_long(limits));
    }
    let mut check = Check { rest: &bytes[1..], values: 0, limits };
    check.skip(Tag::String, 0)?;
    check.skip(Tag::Compound, 0)?;
    let mut decoder = fastnbt::de::Deserializer::from_bytes(bytes, DeOpts::new());
    decoder.deserialize_map(UsedTags).map_err(|error| damaged(format!("{:.80}", error.to_string())))
}

fn too_long(limits: Limits) -> FormatError {
    FormatError::TooLarge(format!("it unpacks to {} MiB or more", limits.bytes >> 20))
}

/// Decodes a file's top compound without its [`UNUSED`] tags.
struct UsedTags;

impl<'de> Visitor<'de> for UsedTags {
    type Value = Tags;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a compound")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Tags, A::Error> {
        let mut tags = Tags::new();
        while let Some(name) = entries.next_key::<String>()? {
            if UNUSED.contains(&name.as_str()) {
                entries.next_value::<IgnoredAny>()?;
            } else {
                tags.insert(name, entries.next_value()?);
            }
        }
        Ok(tags)
    }
}

/// A walk over all the values, which allocates nothing.
struct Check<'a> {
    rest: &'a [u8],
    values: usize,
    limits: Limits,
}

impl Check<'_> {
    fn skip(&mut self, tag: Tag, depth: usize) -> Result<(), FormatError> {
        self.values += if tag == Tag::Compound { COMPOUND_COST } else { 1 };
        if self.values > self.limits.values {
            let most = self.limits.values;
            return Err(FormatError::TooLarge(format!("it has over {most} values")));
        }
        if depth > MAX_DEPTH {
            return Err(damaged(format!("it is nested over {MAX_DEPTH} deep")));
        }
        let length = match tag {
            Tag::End => return Err(damaged("a list has items of no type")),
            Tag::Byte => 1,
            Tag::Short => 2,
            Tag::Int | Tag::Float => 4,
            Tag::Long | Tag::Double => 8,
            Tag::String => self.text_length()?,
            Tag::ByteArray => self.count()?,
            Tag::IntArray => self.count()?.saturating_mul(4),
            Tag::LongArray => self.count()?.saturating_mul(8),
            Tag::List => {
                let item = self.tag()?;
                return (0..self.count()?).try_for_each(|_| self.skip(item, depth + 1));
            }
            Tag::Compound => loop {
                let entry = self.tag()?;
                if entry == Tag::End {
                    return Ok(());
                }
                let name_length = self.text_length()?;
                take(&mut self.rest, name_length)?;
                self.skip(entry, depth + 1)?;
            },
        };
        take(&mut self.rest, length).map(drop)
    }

    fn tag(&mut self) -> Result<Tag, FormatError> {
        let [number] = take_array(&mut self.rest)?;
        Tag::try_from(number).map_err(|_| damaged(format!("it has a tag of type {number}")))
    }

    fn text_length(&mut self) -> Result<usize, FormatError> {
        Ok(u16::from_be_bytes(take_array(&mut self.rest)?).into())
    }

    fn count(&mut self) -> Result<usize, FormatError> {
        let count = i32::from_be_bytes(take_array(&mut self.rest)?);
        count.try_into().map_err(|_| damaged(format!("it has a list of {count} items")))
    }
}

impl<'a> Compound<'a> {
    pub fn of(value: &'a Value) -> Option<Self> {
        if let Value::Compound(tags) = value { Some(Self(tags)) } else { None }
    }

    pub fn has(self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn compound(self, name: &str) -> Result<Self, FormatError> {
        self.get(name, Self::of)
    }

    pub fn int(self, name: &str) -> Result<i32, FormatError> {
        self.get(name, int)
    }

    pub fn text(self, name: &str) -> Result<&'a str, FormatError> {
        self.get(name, Value::as_str)
    }

    pub fn bytes(self, name: &str) -> Result<&'a [i8], FormatError> {
        self.get(name, |it| if let Value::ByteArray(all) = it { Some(&**all) } else { None })
    }

    pub fn longs(self, name: &str) -> Result<&'a [i64], FormatError> {
        self.get(name, |it| if let Value::LongArray(all) = it { Some(&**all) } else { None })
    }

    /// A list of compounds. One that is missing is empty.
    pub fn list(self, name: &str) -> Result<Vec<Self>, FormatError> {
        if self.has(name) { self.get(name, compounds) } else { Ok(Vec::new()) }
    }

    /// Three numbers, as an array, a list or a compound.
    pub fn vector(self, name: &str) -> Result<IVec3, FormatError> {
        self.get(name, |value| match value {
            Value::IntArray(all) => Some(IVec3::from_array((**all).try_into().ok()?)),
            Value::List(all) if all.len() == 3 => {
                Some(IVec3::new(int(&all[0])?, int(&all[1])?, int(&all[2])?))
            }
            other => Self::of(other)?.position().ok(),
        })
    }

    /// The compound's own `x`, `y` and `z`.
    pub fn position(self) -> Result<IVec3, FormatError> {
        Ok(IVec3::new(self.int("x")?, self.int("y")?, self.int("z")?))
    }

    /// A schematic's size, whose numbers have 16 bits and no sign.
    pub fn size(self) -> Result<IVec3, FormatError> {
        let side = |name| self.int(name).map(|it| if it < 0 { it & 0xffff } else { it });
        Ok(IVec3::new(side("Width")?, side("Height")?, side("Length")?))
    }

    pub fn get<T>(
        self,
        name: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T, FormatError> {
        let value = self.0.get(name).ok_or_else(|| damaged(format!("it has no {name:?}")))?;
        read(value).ok_or_else(|| damaged(format!("its {name:.80?} is of the wrong type")))
    }
}

/// The items of a list of compounds.
pub fn compounds(value: &Value) -> Option<Vec<Compound<'_>>> {
    if let Value::List(items) = value { items.iter().map(Compound::of).collect() } else { None }
}

fn int(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}
