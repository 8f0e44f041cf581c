//! Plain values into Luau and out of it. Both ways they are copied.

use std::sync::Arc;

use loam_map::Value;
use mlua::{Error, FromLua, IntoLua, Lua, Table, Value as LuaValue, Vector};

use super::handles::Handle;

/// In one value that comes out of a script. Tables may share parts, so depth alone is no bound.
const MAX_BYTES: usize = 1 << 20;

/// A value as an argument or a result. An object becomes its number.
pub(super) struct Plain(pub Value);

/// One that Luau has no type for, and can only pass on.
struct Opaque(Arc<[u8]>);

impl IntoLua for Plain {
    fn into_lua(self, lua: &Lua) -> mlua::Result<LuaValue> {
        Ok(match self.0 {
            Value::Nil => LuaValue::Nil,
            Value::Bool(it) => LuaValue::Boolean(it),
            Value::Int(it) => LuaValue::Number(it as f64),
            Value::Float(it) => LuaValue::Number(it),
            Value::String(text) | Value::StringName(text) => {
                LuaValue::String(lua.create_string(&*text)?)
            }
            Value::Vector3(it) => LuaValue::Vector(Vector::new(it.x, it.y, it.z)),
            Value::Vector3i(it) => Self(Value::Vector3(it.as_vec3())).into_lua(lua)?,
            Value::Array(items) => {
                LuaValue::Table(lua.create_sequence_from(items.iter().cloned().map(Self))?)
            }
            Value::Dictionary(entries) => {
                let entries = entries.iter().filter(|(key, _)| *key != Value::Nil).cloned();
                LuaValue::Table(
                    lua.create_table_from(entries.map(|(key, value)| (Self(key), Self(value))))?,
                )
            }
            Value::Other(bytes) => LuaValue::UserData(lua.create_any_userdata(Opaque(bytes))?),
        })
    }
}

impl FromLua for Plain {
    fn from_lua(value: LuaValue, _: &Lua) -> mlua::Result<Self> {
        read(value, 0, &mut 0).map(Self)
    }
}

fn read(value: LuaValue, depth: usize, bytes: &mut usize) -> mlua::Result<Value> {
    *bytes += 8 + value.as_string().map_or(0, |text| text.as_bytes().len());
    if depth > Value::MAX_DEPTH || *bytes > MAX_BYTES {
        let limits = format!(
            "a value is nested at most {} deep, and has at most {MAX_BYTES} bytes",
            Value::MAX_DEPTH
        );
        return Err(Error::runtime(limits));
    }
    Ok(match value {
        LuaValue::Nil => Value::Nil,
        LuaValue::Boolean(it) => Value::Bool(it),
        LuaValue::Integer(it) => Value::Int(it),
        LuaValue::Number(it) => Value::Float(it),
        LuaValue::String(text) => Value::String(text.to_string_lossy().into()),
        LuaValue::Vector(it) => Value::Vector3([it.x(), it.y(), it.z()].into()),
        LuaValue::Table(table) => read_table(&table, depth + 1, bytes)?,
        LuaValue::UserData(data) if data.is::<Handle>() => {
            Value::Int(data.borrow::<Handle>()?.0 as i64)
        }
        LuaValue::UserData(data) => Value::Other(data.borrow::<Opaque>()?.0.clone()),
        other => return Err(Error::runtime(format!("a {} is no plain value", other.type_name()))),
    })
}

/// A table whose keys count up from 1 is an array, and so is an empty one.
fn read_table(table: &Table, depth: usize, bytes: &mut usize) -> mlua::Result<Value> {
    let mut entries = Vec::new();
    table.for_each(|key, value| {
        entries.push((read(key, depth, bytes)?, read(value, depth, bytes)?));
        Ok(())
    })?;
    let is_array = entries.iter().zip(1..).all(|((key, _), index)| *key == Value::Int(index));
    Ok(match is_array {
        true => Value::Array(entries.into_iter().map(|(_, value)| value).collect()),
        false => Value::Dictionary(entries.into()),
    })
}
