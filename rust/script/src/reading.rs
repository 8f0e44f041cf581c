//! Plain values out of Luau.
//!
//! Luau has one kind of number, string, vector and table where Godot has two. So each part is
//! compared with what was in its place before, and is that again if the script cannot tell them apart.

use std::sync::Arc;

use loam_map::Value;
use mlua::{AnyUserData, Error, FromLua, Lua, Table, Value as LuaValue};
use rustc_hash::FxHashMap;

use crate::atoms::Atom;
use crate::values::{Plain, is_key, origin_of};

/// The most bytes in one value. Tables may share parts, so depth alone is no bound.
const MAX_BYTES: usize = 1 << 20;

/// A value as a script sees it.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Number(u64),
    Text(Arc<str>),
    Atom(Atom),
    Bytes(Vec<u8>),
}

/// Gives the plain value for the userdata of a sandbox's API.
pub(crate) struct UserDataReader(pub fn(&AnyUserData) -> mlua::Result<Value>);

struct Reader<'a> {
    lua: &'a Lua,
    bytes: usize,
}

/// A table's entries, beside those of the array or dictionary that it takes the place of.
struct Entries {
    old: Vec<OldEntry>,
    added: Vec<(Value, Value)>,
}

struct OldEntry {
    key: Value,
    before: Value,
    /// Whether the script could see the entry. A table cannot show a nil value, a nil key, or both
    /// of two keys that are alike.
    is_shown: bool,
    now: Option<Value>,
}

/// The plain value that `value` comes to where it takes the place of `before`. Parts that the
/// script left alone keep their exact types.
pub fn read(value: &LuaValue, before: &Value, lua: &Lua) -> mlua::Result<Value> {
    Reader { lua, bytes: 0 }.read(value, before, 0)
}

impl FromLua for Plain {
    fn from_lua(value: LuaValue, lua: &Lua) -> mlua::Result<Self> {
        read(&value, &Value::Nil, lua).map(Self)
    }
}

impl Reader<'_> {
    fn read(&mut self, value: &LuaValue, before: &Value, depth: usize) -> mlua::Result<Value> {
        self.count(8 + value.as_string().map_or(0, |text| text.as_bytes().len()), depth)?;
        let plain = match value {
            LuaValue::Nil => return Ok(Value::Nil),
            &LuaValue::Boolean(it) => return Ok(Value::Bool(it)),
            LuaValue::Table(table) => return self.read_table(table, before, depth + 1),
            LuaValue::UserData(data) => {
                let reader = self.lua.app_data_ref::<UserDataReader>();
                reader.expect("a sandbox has one from the start").0(data)?
            }
            &LuaValue::Integer(it) => Value::Int(it),
            &LuaValue::Number(it) => Value::Float(it),
            LuaValue::String(text) => Value::String(text.to_string_lossy().into()),
            _ => self.read_atom(value)?,
        };
        let is_same = has_twin(before) && Likeness::of(before) == Likeness::seen(value, &plain);
        Ok(if is_same { before.clone() } else { plain })
    }

    fn read_atom(&mut self, value: &LuaValue) -> mlua::Result<Value> {
        let mismatch = || Error::runtime(format!("a {} is no plain value", value.type_name()));
        Ok(match Atom::of(value, self.lua).ok_or_else(mismatch)? {
            (Atom::Vector(bits), is_cell) => {
                let vector = glam::DVec3::from(bits.map(f64::from_bits));
                if is_cell { Value::Vector3i(vector.as_ivec3()) } else { Value::point(vector) }
            }
            (Atom::Integer(it), _) => Value::Int(it),
            (Atom::Opaque(bytes), _) => self.count(bytes.len(), 0).map(|()| Value::Other(bytes))?,
        })
    }

    fn read_table(&mut self, table: &Table, before: &Value, depth: usize) -> mlua::Result<Value> {
        let origin = origin_of(table, self.lua)?;
        let model = origin.as_ref().unwrap_or(before);
        let contents = model.untyped();
        let entries = self.read_entries(table, &contents, depth)?;
        // A table of the script's own may be a copy.
        let has_same_keys = entries.added.is_empty()
            && entries.old.iter().all(|it| it.now.is_some() == it.is_shown);
        if origin.is_none() && !has_same_keys {
            return Ok(collection(entries.present()));
        }
        for hidden in entries.old.iter().filter(|it| !it.is_shown) {
            let weight = hidden.before.weight(Value::MAX_DEPTH.saturating_sub(depth));
            self.count(weight.unwrap_or(MAX_BYTES) / 2, depth)?;
        }
        Ok(match contents {
            Value::Array(_) => entries.into_array(),
            Value::Dictionary(_) => entries.into_dictionary(),
            _ => collection(entries.present()),
        }
        .typed_like(model))
    }

    fn read_entries(
        &mut self,
        table: &Table,
        model: &Value,
        depth: usize,
    ) -> mlua::Result<Entries> {
        let entry = |(key, before)| OldEntry { key, before, is_shown: false, now: None };
        let (mut old, mut added): (Vec<_>, _) = (Vec::new(), Vec::new());
        // An item of an array may have moved.
        let mut twins = FxHashMap::default();
        match model {
            Value::Dictionary(entries) => old.extend(entries.iter().cloned().map(entry)),
            Value::Array(items) => {
                old.extend((1..).map(Value::Int).zip(items.iter().cloned()).map(entry));
                twins.extend(
                    items.iter().filter(|it| has_twin(it)).map(|it| (Likeness::of(it), it)),
                );
            }
            _ => {}
        }
        let mut indices = FxHashMap::default();
        for (at, entry) in old.iter().enumerate().filter(|(_, it)| is_key(&it.key)) {
            // Of keys that are alike, the table has the last one with a value.
            let index = indices.entry(Likeness::of(&entry.key)).or_insert(at);
            *index = if entry.before == Value::Nil { *index } else { at };
        }
        indices.values().for_each(|&at| old[at].is_shown = old[at].before != Value::Nil);
        table.for_each(|key: LuaValue, value: LuaValue| {
            let plain_key = self.read(&key, &Value::Nil, depth)?;
            let index = indices.get(&Likeness::seen(&key, &plain_key)).copied();
            let before = index.map_or(&Value::Nil, |at| &old[at].before);
            let mut plain = self.read(&value, before, depth)?;
            if plain != *before
                && has_twin(&plain)
                && let Some(&twin) = twins.get(&Likeness::seen(&value, &plain))
            {
                plain = twin.clone();
            }
            match index.filter(|&at| old[at].now.is_none()) {
                Some(at) => old[at].now = Some(plain),
                None => added.push((plain_key, plain)),
            }
            Ok(())
        })?;
        Ok(Entries { old, added })
    }

    fn count(&mut self, bytes: usize, depth: usize) -> mlua::Result<()> {
        self.bytes += bytes;
        if depth > Value::MAX_DEPTH || self.bytes > MAX_BYTES {
            return Err(Error::runtime(format!(
                "a value is nested at most {} deep, and has at most {MAX_BYTES} bytes",
                Value::MAX_DEPTH
            )));
        }
        Ok(())
    }
}

impl Entries {
    fn present(self) -> Vec<(Value, Value)> {
        self.old.into_iter().filter_map(|it| Some((it.key, it.now?))).chain(self.added).collect()
    }

    fn into_dictionary(self) -> Value {
        let kept = |it: OldEntry| Some((it.key, it.now.or((!it.is_shown).then_some(it.before))?));
        Value::Dictionary(self.old.into_iter().filter_map(kept).chain(self.added).collect())
    }

    /// Makes an array of the entries. One that had empty slots keeps its length. With keys that no
    /// array has, it is a dictionary.
    fn into_array(mut self) -> Value {
        if !sort_if_counting(&mut self.added, self.old.len()) {
            return Value::Dictionary(self.present().into());
        }
        let had_gaps = self.old.iter().any(|it| !it.is_shown);
        let old = self.old.into_iter().map(|it| it.now.unwrap_or_default());
        let mut items: Vec<_> = old.chain(self.added.into_iter().map(|it| it.1)).collect();
        while !had_gaps && items.pop_if(|it| *it == Value::Nil).is_some() {}
        Value::Array(items.into())
    }
}

impl Likeness {
    fn of(value: &Value) -> Self {
        match *value {
            Value::Int(it) => Atom::integer(it).map_or(Self::number(it as f64), Self::Atom),
            Value::Float(it) => Self::number(it),
            Value::String(ref text) | Value::StringName(ref text) => Self::Text(text.clone()),
            Value::Vector3(it) => Self::Atom(Atom::vector(it.into())),
            Value::Vector3i(it) => Self::Atom(Atom::vector(it.into())),
            Value::Point(it) => Self::Atom(Atom::vector(it)),
            _ => Self::Bytes(value.to_bytes()),
        }
    }

    /// The likeness of `value`, which has been read as `plain`.
    fn seen(value: &LuaValue, plain: &Value) -> Self {
        value.as_integer().map_or_else(|| Self::of(plain), |it| Self::number(it as f64))
    }

    fn number(number: f64) -> Self {
        // Adding 0 makes -0 the same as 0.
        Self::Number((number + 0.0).to_bits())
    }
}

/// Whether `value` is of a type that a script cannot tell from another.
fn has_twin(value: &Value) -> bool {
    use Value::{Array, Bool, Dictionary, Nil, Other};
    !matches!(value, Nil | Bool(_) | Array(_) | Dictionary(_) | Other(_))
}

/// A table whose keys count up from 1 is an array, and so is an empty one.
fn collection(mut entries: Vec<(Value, Value)>) -> Value {
    match sort_if_counting(&mut entries, 0) {
        true => Value::Array(entries.into_iter().map(|(_, value)| value).collect()),
        false => Value::Dictionary(entries.into()),
    }
}

/// Whether the keys, which all differ, are the numbers that follow `last`.
fn sort_if_counting(entries: &mut [(Value, Value)], last: usize) -> bool {
    let index = |(key, _): &(Value, Value)| if let &Value::Int(it) = key { it } else { 0 };
    let wanted = last as i64 + 1..=(last + entries.len()) as i64;
    let is_counting = entries.iter().all(|it| wanted.contains(&index(it)));
    if is_counting {
        entries.sort_unstable_by_key(index);
    }
    is_counting
}
