//! The `world` that scripts are given. Its functions are named as `LoamWorld`'s are.

use std::sync::Arc;

use loam_map::{
    Block, Cell, CellBox, ColumnPos, Edit, EditError, MAX_COLUMN_DATA_BYTES, Orientation, Position,
    Value,
};
use mlua::{Error, FromLuaMulti, IntoLuaMulti, Lua, LuaString, Table, Value as LuaValue, Variadic};

use super::reading::read;
use super::values::Plain;
use super::{Context, Effect, handles};
use crate::ScheduleError;
use crate::schedule::{MAX_MESSAGE_BYTES, is_delay};

const MAX_NAME_BYTES: usize = MAX_MESSAGE_BYTES;

type Place = (f64, f64, f64);
type Outcome<T> = mlua::Result<T>;

/// A table of functions that scripts call with a colon.
pub(super) struct Methods<'a> {
    lua: &'a Lua,
    table: Table,
}

/// Replaces `print` and `math.random`, and gives the `world`, which is a global too.
pub(super) fn install(lua: &Lua) -> Outcome<Table> {
    let print = lua.create_function(|lua, parts: Variadic<mlua::Value>| {
        let parts: Vec<String> =
            parts.iter().map(|part| part.to_string()).collect::<Outcome<_>>()?;
        context(lua)?.add(Effect::Print(parts.join(" ").chars().take(1000).collect()))
    })?;
    lua.globals().raw_set("print", print)?;
    let math: Table = lua.globals().get("math")?;
    math.raw_set("random", lua.create_function(random)?)?;
    math.raw_remove("randomseed")?;

    let world = Methods::new(lua)?;
    add_reads(&world)?;
    add_writes(&world)?;
    handles::add_to_world(&world)?;
    world.table.raw_set("get", world.table.raw_get::<mlua::Value>("get_block")?)?;
    world.table.raw_set("set", world.table.raw_get::<mlua::Value>("set_block")?)?;
    let world = world.finish();
    lua.globals().raw_set("world", &world)?;
    Ok(world)
}

fn add_reads(world: &Methods) -> Outcome<()> {
    let name = world.lua.create_function(|lua, (_, x, y, z): (Table, f64, f64, f64)| {
        let mut context = context(lua)?;
        let (block, table) = (context.block(cell((x, y, z))?), context.scene.map.table());
        lua.create_string(block.map_or("", |block| &table[block].name))
    })?;
    world.table.raw_set("get_block", name)?;
    world.add("get_level", |it, at| Ok(it.block(cell(at)?).map_or(0, Block::level)))?;
    world.add("get_orientation", |it, at| {
        Ok(it.block(cell(at)?).map_or(0, |it| it.orientation().index()))
    })?;
    world.add("get_sky_light", |it, at| Ok(it.lights.at(cell(at)?, &it.scene.map).sky))?;
    world.add("get_block_light", |it, at| {
        let [red, green, blue] = it.lights.at(cell(at)?, &it.scene.map).block;
        Ok((red, green, blue))
    })?;
    world.add("get_surface_y", |it, (x, z)| {
        cell((x, 0.0, z)).map(|at| it.scene.map.surface_y(at.x, at.z))
    })?;
    world.add("is_raining_at", |it, at| {
        Ok(it.scene.stage.weather().is_raining_at(cell(at)?, &it.scene.map))
    })?;
    world.add("get_tick", |it, ()| Ok(it.scene.stage.tick as f64))?;
    world.add("get_block_data", |it, at| it.block_data(cell(at)?).map(Plain))?;
    world.add("get_world_data", |it, key: String| it.world_data(&key).map(Plain))
}

fn add_writes(world: &Methods) -> Outcome<()> {
    world.add(
        "set_block",
        |it, (x, y, z, name, turn): (f64, f64, f64, LuaString, Option<i64>)| {
            it.edit(Edit::Block { cell: cell((x, y, z))?, block: it.named(&name, turn)? })
        },
    )?;
    world.add("set_level", |it, (x, y, z, level)| {
        it.edit(Edit::Level { cell: cell((x, y, z))?, level })
    })?;
    world.add("fill_box", |it, (x, y, z, to_x, to_y, to_z, name)| {
        let cells = CellBox::new(cell((x, y, z))?, cell((to_x, to_y, to_z))?);
        it.edit(Edit::Box { cells, block: it.named(&name, None)? })
    })?;
    world.add("fill_sphere", |it, (x, y, z, radius, name)| {
        it.edit(Edit::Sphere { center: cell((x, y, z))?, radius, block: it.named(&name, None)? })
    })?;
    world.add_with_lua("set_block_data", |it, lua, (x, y, z, data): (_, _, _, LuaValue)| {
        let cell = cell((x, y, z))?;
        let data = dictionary(read(&data, &it.replaced_data(cell)?, lua)?)?.to_bytes();
        it.check_room_for_data(cell, data.len())?;
        it.edit(Edit::Data { cell, data: data.into() })
    })?;
    world.add_with_lua("set_world_data", |it, lua, (key, value): (LuaString, LuaValue)| {
        let key = Some(name_of(&key)?.to_string()).filter(|key| !key.contains('\0'));
        let key = key.ok_or_else(|| Error::runtime("a key has no zero bytes"))?;
        let value = read(&value, &it.world_data(&key)?, lua)?;
        it.add(Effect::WorldData(key, value))
    })?;
    world.add_with_lua(
        "send",
        |it, lua, (x, y, z, message, payload): (_, _, _, _, LuaValue)| {
            let payload = read(&payload, &it.payload, lua)?;
            it.add(Effect::Send(cell((x, y, z))?, name_of(&message)?, payload))
        },
    )?;
    world.add("schedule", |it, (x, y, z, delay, message)| {
        let (cell, delay, message) = (cell((x, y, z))?, seconds(delay)?, name_of(&message)?);
        if !it.scene.map.bounds().cells().contains(cell) {
            return Ok(());
        }
        let block = it.edited_map(cell).get(cell).ok_or(ScheduleError::NotLoaded(cell));
        it.add(Effect::Schedule(cell, block.map_err(Error::runtime)?.id(), delay, message))
    })
}

impl<'a> Methods<'a> {
    pub fn new(lua: &'a Lua) -> Outcome<Self> {
        Ok(Self { lua, table: lua.create_table()? })
    }

    pub fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&mut Context, A) -> Outcome<R> + 'static,
    ) -> Outcome<()> {
        self.add_with_lua(name, move |context, _, arguments| body(context, arguments))
    }

    pub fn add_with_lua<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        body: impl Fn(&mut Context, &Lua, A) -> Outcome<R> + 'static,
    ) -> Outcome<()> {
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

impl Context {
    /// A rule sees the blocks as they were, so that its cells all change at once.
    #[inline]
    fn block(&mut self, cell: Cell) -> Option<Block> {
        let is_rule = self.own.is_none() && self.values.is_none();
        if is_rule { self.scene.map.get(cell) } else { self.edited_map(cell).get(cell) }
    }

    /// The data that a write would replace. Where nothing is loaded the script cannot have read that.
    fn replaced_data(&mut self, cell: Cell) -> Outcome<Value> {
        let map = self.edited_map(cell);
        if map.get(cell).is_none() && map.bounds().cells().contains(cell) {
            return Err(Error::runtime(format!(
                "{cell} is not loaded, so writing might wipe its data"
            )));
        }
        self.block_data(cell)
    }

    fn block_data(&mut self, cell: Cell) -> Outcome<Value> {
        let map = self.edited_map(cell);
        let Some(bytes) = map.data(cell) else { return Ok(Value::record([])) };
        Value::from_typed_bytes(bytes)
            .ok_or_else(|| Error::runtime(format!("the data at {cell} is no plain value")))
    }

    fn check_room_for_data(&mut self, cell: Cell, bytes: usize) -> Outcome<()> {
        let map = self.edited_map(cell);
        let added = bytes.saturating_sub(map.data(cell).map_or(0, |old| old.len()));
        let column = map.column(ColumnPos::of(cell)).filter(|_| added > 0);
        if column.is_some_and(|it| it.data_bytes() + added > MAX_COLUMN_DATA_BYTES) {
            return Err(Error::runtime(EditError::TooMuchData(added)));
        }
        Ok(())
    }

    fn world_data(&self, key: &str) -> Outcome<Value> {
        let forbidden = || Error::runtime("only the world's own script has its data");
        let stored = self.values.as_ref().ok_or_else(forbidden)?.get(key);
        let written = self.written.values.get(key).or(self.scene.waiting_values.get(key));
        let stored = || Value::from_typed_bytes(stored.filter(|_| !key.contains('\0'))?);
        Ok(written.cloned().or_else(stored).unwrap_or_default())
    }

    fn named(&self, name: &LuaString, orientation: Option<i64>) -> Outcome<Block> {
        let (name, table) = (name.to_str()?, self.scene.map.table());
        let id = table
            .id(&name)
            .ok_or_else(|| Error::runtime(format!("there is no block named {:?}", &*name)))?;
        let turn = Orientation::new(orientation.unwrap_or(0))
            .ok_or_else(|| Error::runtime("an orientation is 0 to 23"))?;
        Ok(table.placed(id, turn))
    }

    /// One that is outside the world does nothing, so that a rule need not mind the world's edge.
    fn edit(&mut self, edit: Edit) -> Outcome<()> {
        let (bounds, table) = (self.scene.map.bounds(), self.scene.map.table());
        if !edit.cells().overlaps(bounds.cells()) {
            return Ok(());
        }
        edit.check(bounds, table).map_err(Error::runtime)?;
        self.add(Effect::Edit(edit))
    }
}

pub(super) fn context(lua: &Lua) -> Outcome<mlua::AppDataRefMut<'_, Context>> {
    let context = lua.app_data_mut::<Context>();
    let mut context = context.ok_or_else(|| Error::runtime("there is no world just now"))?;
    context.is_touched = true;
    Ok(context)
}

/// The cell that holds a point.
pub(super) fn cell((x, y, z): Place) -> Outcome<Cell> {
    let position = Position::from_point([x, y, z].into());
    position.map(|it| it.cell).ok_or_else(|| Error::runtime(format!("({x}, {y}, {z}) is no place")))
}

pub(super) fn name_of(text: &LuaString) -> Outcome<Arc<str>> {
    let name =
        Some(text.to_str()?).filter(|name| name.len() <= MAX_NAME_BYTES).map(|name| (*name).into());
    name.ok_or_else(|| Error::runtime(format!("a name is at most {MAX_NAME_BYTES} bytes long")))
}

pub(super) fn seconds(delay: f64) -> Outcome<f64> {
    Some(delay).filter(|&it| is_delay(it)).ok_or_else(|| Error::runtime(ScheduleError::BadDelay))
}

/// An empty one is nil.
fn dictionary(value: Value) -> Outcome<Value> {
    match value.untyped() {
        Value::Array(items) if items.is_empty() => Ok(Value::Nil),
        Value::Dictionary(entries) if entries.is_empty() => Ok(Value::Nil),
        Value::Nil | Value::Dictionary(_) => Ok(value),
        _ => Err(Error::runtime("a block's data is a table of names and values")),
    }
}

/// As Luau's own, but from the world's seed, the tick and the caller's place.
fn random(lua: &Lua, bounds: (Option<i32>, Option<i32>)) -> Outcome<f64> {
    let random = &mut context(lua)?.random;
    let (low, high) = match bounds {
        (None, _) => return Ok((random.bits() >> 11) as f64 / (1u64 << 53) as f64),
        (Some(high), None) => (1, i64::from(high)),
        (Some(low), Some(high)) => (low.into(), high.into()),
    };
    let count = u64::try_from(high - low + 1).ok().filter(|&count| count > 0);
    Ok((low
        + (random.bits() % count.ok_or_else(|| Error::runtime("the interval is empty"))?) as i64)
        as f64)
}
