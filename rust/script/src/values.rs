//! Plain values into Luau. Each table remembers the value that it was made from, so that
//! `reading.rs` can give back what the script left alone exactly as it was.

use loam_map::Value;
use mlua::{IntoLua, Lua, Table, UserDataRef, Value as LuaValue};

use crate::atoms::Atom;

/// A value as an argument or a result.
pub struct Plain(pub Value);

/// The value of each table that was made from one. It keeps no table alive.
struct Origins(Table);

/// Gives the table of origins.
pub(crate) fn install(lua: &Lua) -> mlua::Result<Table> {
    let origins = lua.create_table()?;
    origins.set_metatable(Some(lua.create_table_from([("__mode", "k")])?))?;
    lua.set_app_data(Origins(origins.clone()));
    Ok(origins)
}

/// The value that `table` was made from, if any.
pub(crate) fn origin_of(table: &Table, lua: &Lua) -> mlua::Result<Option<Value>> {
    let origin: Option<UserDataRef<Value>> = origins(lua).raw_get(table)?;
    Ok(origin.map(|it| it.clone()))
}

/// Whether a table can have `value` as a key.
pub(crate) fn is_key(value: &Value) -> bool {
    !matches!(value, Value::Nil) && !matches!(value, Value::Float(it) if it.is_nan())
}

impl IntoLua for Plain {
    fn into_lua(self, lua: &Lua) -> mlua::Result<LuaValue> {
        let table = match self.0.untyped() {
            Value::Nil => return Ok(LuaValue::Nil),
            Value::Bool(it) => return Ok(LuaValue::Boolean(it)),
            Value::Int(it) => {
                return Atom::integer(it).map_or(Ok(LuaValue::Integer(it)), |it| it.into_lua(lua));
            }
            Value::Float(it) => return Ok(LuaValue::Number(it)),
            Value::String(text) | Value::StringName(text) => return (*text).into_lua(lua),
            Value::Vector3(it) => return Atom::vector(it.into()).into_lua(lua),
            Value::Point(it) => return Atom::vector(it).into_lua(lua),
            Value::Vector3i(it) => return Atom::vector(it.into()).intern(lua, true),
            Value::Other(bytes) => return Atom::Opaque(bytes).into_lua(lua),
            Value::Array(items) => lua.create_sequence_from(items.iter().cloned().map(Self))?,
            Value::Dictionary(entries) => {
                let shown =
                    entries.iter().filter(|(key, value)| is_key(key) && *value != Value::Nil);
                lua.create_table_from(shown.cloned().map(|(key, value)| (Self(key), Self(value))))?
            }
        };
        origins(lua).raw_set(&table, lua.create_any_userdata(self.0)?)?;
        Ok(LuaValue::Table(table))
    }
}

fn origins(lua: &Lua) -> Table {
    lua.app_data_ref::<Origins>().expect("a sandbox has them from the start").0.clone()
}
