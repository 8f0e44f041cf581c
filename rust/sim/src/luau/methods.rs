//! Adding functions to the `world` table, and reading their arguments.

use std::sync::Arc;

use loam_map::{Position, Value};
use mlua::{
    Error, FromLua, FromLuaMulti, IntoLuaMulti, Lua, LuaString, Result as LuaResult, Table,
};

use super::context::Context;
use super::vectors::Vector;
use crate::schedule::MAX_MESSAGE_BYTES as MAX_NAME_BYTES;

/// A vector, as a place in the world.
pub(super) struct Place(pub Position);

/// A table of functions that scripts call with a colon.
pub(super) struct Methods<'a> {
    pub lua: &'a Lua,
    pub table: Table,
}

impl<'a> Methods<'a> {
    pub fn new(lua: &'a Lua) -> LuaResult<Self> {
        Ok(Self { lua, table: lua.create_table()? })
    }

    pub fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&mut Context, A) -> LuaResult<R> + 'static,
    ) -> LuaResult<()> {
        self.add_with_lua(name, move |context, _, arguments| body(context, arguments))
    }

    pub fn add_with_lua<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&mut Context, &Lua, A) -> LuaResult<R> + 'static,
    ) -> LuaResult<()> {
        let function = self.lua.create_function(move |lua, (_, arguments): (Table, A)| {
            body(&mut *context(lua)?, lua, arguments)
        })?;
        self.table.raw_set(name, function)
    }

    pub fn finish(self) -> Table {
        self.table.set_readonly(true);
        self.table
    }
}

pub(super) fn context(lua: &Lua) -> LuaResult<mlua::AppDataRefMut<'_, Context>> {
    let context = lua.app_data_mut::<Context>();
    let mut context = context.ok_or_else(|| Error::runtime("there is no world just now"))?;
    context.is_touched = true;
    Ok(context)
}

pub(super) fn name_of(text: &LuaString) -> LuaResult<Arc<str>> {
    let name =
        Some(text.to_str()?).filter(|name| name.len() <= MAX_NAME_BYTES).map(|name| (*name).into());
    name.ok_or_else(|| Error::runtime(format!("a name is at most {MAX_NAME_BYTES} bytes long")))
}

/// Checks that the data of a block or a player, as `owner` says, is a dictionary. An empty one is nil.
pub(super) fn dictionary(value: Value, owner: &str) -> LuaResult<Value> {
    match value.untyped() {
        Value::Array(items) if items.is_empty() => Ok(Value::Nil),
        Value::Dictionary(entries) if entries.is_empty() => Ok(Value::Nil),
        Value::Nil | Value::Dictionary(_) => Ok(value),
        _ => Err(Error::runtime(format!("a {owner}'s data is a table of names and values"))),
    }
}

impl FromLua for Place {
    fn from_lua(value: mlua::Value, lua: &Lua) -> LuaResult<Self> {
        let position = Vector::from_lua(value, lua).ok().and_then(|it| Position::from_point(it.0));
        position.map(Self).ok_or_else(|| {
            Error::runtime("a place is a finite vector, as from vector.create(x, y, z)")
        })
    }
}
