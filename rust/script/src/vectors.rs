//! Luau's `vector` library with 64-bit floats. Its own has 32, which are a quarter of a cell apart
//! at 3,000,000.

use glam::DVec3;
use mlua::{Error, FromLua, FromLuaMulti, IntoLua, Lua, Table, Value as LuaValue, Variadic};

use crate::atoms::{self, Atom};

/// A vector as an argument or a result.
#[derive(Clone, Copy)]
pub struct Vector(pub DVec3);

pub(crate) fn install(lua: &Lua) -> mlua::Result<()> {
    fn add<A: FromLuaMulti + 'static, R: IntoLua + 'static>(
        (lua, table): (&Lua, &Table),
        name: &str,
        body: fn(A) -> R,
    ) -> mlua::Result<()> {
        table.raw_set(name, lua.create_function(move |_, arguments| Ok(body(arguments)))?)
    }
    let table = lua.create_table()?;
    let to = (lua, &table);
    table.raw_set("zero", Vector(DVec3::ZERO))?;
    table.raw_set("one", Vector(DVec3::ONE))?;
    add(to, "create", |(x, y, z): (f64, f64, Option<f64>)| {
        Vector([x, y, z.unwrap_or(0.0)].into())
    })?;
    add(to, "magnitude", |Vector(it)| it.length())?;
    add(to, "normalize", |Vector(it)| Vector(it / it.length()))?;
    add(to, "cross", |(Vector(a), Vector(b))| Vector(a.cross(b)))?;
    add(to, "dot", |(Vector(a), Vector(b))| a.dot(b))?;
    add(to, "angle", |(Vector(a), Vector(b), axis): (_, _, Option<Vector>)| {
        let angle = a.cross(b).length().atan2(a.dot(b));
        if axis.is_some_and(|axis| a.cross(b).dot(axis.0) < 0.0) { -angle } else { angle }
    })?;
    add(to, "floor", |Vector(it)| Vector(it.floor()))?;
    add(to, "ceil", |Vector(it)| Vector(it.ceil()))?;
    add(to, "abs", |Vector(it)| Vector(it.abs()))?;
    add(to, "sign", |Vector(it)| Vector(it.map(|it| f64::from(it > 0.0) - f64::from(it < 0.0))))?;
    add(to, "min", |(Vector(first), rest): (_, Variadic<Vector>)| {
        Vector(rest.iter().fold(first, |least, it| least.min(it.0)))
    })?;
    add(to, "max", |(Vector(first), rest): (_, Variadic<Vector>)| {
        Vector(rest.iter().fold(first, |most, it| most.max(it.0)))
    })?;
    add(to, "lerp", |(Vector(a), Vector(b), share): (_, _, f64)| {
        Vector(if share == 1.0 { b } else { a + (b - a) * share })
    })?;
    let clamp = lua.create_function(|_, (Vector(it), Vector(min), Vector(max))| {
        if !min.cmple(max).all() {
            return Err(Error::runtime("vector.clamp's max must be at least its min"));
        }
        Ok(Vector(it.clamp(min, max)))
    })?;
    table.raw_set("clamp", clamp)?;
    lua.globals().raw_set("vector", table)
}

impl IntoLua for Vector {
    fn into_lua(self, lua: &Lua) -> mlua::Result<LuaValue> {
        Atom::vector(self.0).into_lua(lua)
    }
}

impl FromLua for Vector {
    fn from_lua(value: LuaValue, lua: &Lua) -> mlua::Result<Self> {
        let vector = Atom::of(&value, lua).and_then(|(atom, _)| atom.as_vector());
        let name = || atoms::type_name(&value, lua);
        vector.map(Self).ok_or_else(|| Error::runtime(format!("a {} is no vector", name())))
    }
}
