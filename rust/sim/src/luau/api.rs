//! The `world` that scripts are given. Its functions are named as `LoamWorld`'s are.

use loam_items::stored;
use loam_map::{
    Block, Cell, CellBox, ColumnPos, Edit, EditError, MAX_COLUMN_DATA_BYTES, Orientation, Position,
    StateValue, Value,
};
use loam_script::{Plain, ScriptApi, read};
use loam_terrain::{Generator, Search};
use mlua::{AnyUserData, Error, Lua, LuaString, Result as LuaResult, Table, Value as LuaValue};

use super::arguments::{dictionary, name_of, own_part};
use super::context::{Context, Methods, context};
use super::handle_cache::HandleCache;
use super::handles::{self, ObjectHandle};
use super::{game, inventories, senses};
use crate::effect::Effect;
use crate::schedule::{ScheduleError, is_delay};

impl ScriptApi for Context {
    /// Gives the `world`, which is a global too.
    fn install(lua: &Lua) -> LuaResult<Table> {
        HandleCache::install(lua)?;
        let world = Methods::new(lua)?;
        add_reads(&world)?;
        add_land(&world)?;
        add_writes(&world)?;
        handles::add_to_world(&world)?;
        game::add_to_world(&world)?;
        inventories::add_to_world(&world)?;
        senses::add_to_world(&world)?;
        let table = &world.table;
        table.raw_set("get", table.raw_get::<LuaValue>("get_block")?)?;
        table.raw_set("set", table.raw_get::<LuaValue>("set_block")?)?;
        let world = world.finish();
        lua.globals().raw_set("world", &world)?;
        Ok(world)
    }

    /// An object in a value becomes its number.
    fn read_user_data(data: &AnyUserData) -> LuaResult<Value> {
        Ok(Value::Int(data.borrow::<ObjectHandle>()?.0 as i64))
    }
}

fn add_reads(world: &Methods) -> LuaResult<()> {
    let name = world.lua.create_function(|lua, (_, x, y, z): (Table, f64, f64, f64)| {
        let mut context = context(lua)?;
        let (block, table) = (context.block(cell((x, y, z))?), context.snapshot.map.table());
        lua.create_string(block.map_or("", |block| &table[block].name))
    })?;
    world.table.raw_set("get_block", name)?;
    world.add("get_states", |it, at| {
        let block = it.block(cell(at)?);
        Ok(Plain(states_value(block.map_or(&[], |block| &it.snapshot.map.table()[block].states))))
    })?;
    world.add("get_state", |it, (x, y, z, state): (_, _, _, LuaString)| {
        let (block, state) = (it.block(cell((x, y, z))?), state.to_str()?);
        let value = block.and_then(|block| it.snapshot.map.table()[block].state(&state));
        Ok(value.map(|value| Plain(state_value(value))))
    })?;
    let fluid = world.lua.create_function(|lua, (_, x, y, z): (Table, f64, f64, f64)| {
        let mut context = context(lua)?;
        let (block, table) = (context.block(cell((x, y, z))?), context.snapshot.map.table());
        lua.create_string(block.map_or("", |block| table[block].fluid_held()))
    })?;
    world.table.raw_set("get_fluid", fluid)?;
    world.add("get_main_cell", |it, at| {
        let cell = cell(at)?;
        let main =
            it.block(cell).map_or(cell, |block| it.snapshot.map.table().main_cell(cell, block));
        Ok((main.x, main.y, main.z))
    })?;
    world.add("get_level", |it, at| Ok(it.block(cell(at)?).map_or(0, Block::level)))?;
    world.add("get_orientation", |it, at| {
        Ok(it.block(cell(at)?).map_or(0, |it| it.orientation().index()))
    })?;
    world.add("get_sky_light", |it, at| Ok(it.lights.at(cell(at)?, &it.snapshot).sky))?;
    world.add("get_block_light", |it, at| {
        let [red, green, blue] = it.lights.at(cell(at)?, &it.snapshot).block;
        Ok((red, green, blue))
    })?;
    world.add("get_surface_y", |it, (x, z)| {
        cell((x, 0.0, z)).map(|at| it.snapshot.map.surface_y(at.x, at.z))
    })?;
    world.add("is_raining_at", |it, at| {
        Ok(it.snapshot.inputs.weather().is_raining_at(cell(at)?, &it.snapshot.map))
    })?;
    world.add("get_tick", |it, ()| Ok(it.snapshot.inputs.tick as f64))?;
    world.add("get_block_data", |it, at| Ok(Plain(own_part(&it.block_data(cell(at)?)?))))
}

fn add_land(world: &Methods) -> LuaResult<()> {
    /// A script cannot be stopped within a search.
    const MAX_PLOTS: usize = 17 * 17;
    world.add("get_generated_height", |it, (x, z)| {
        let Cell { x, z, .. } = cell((x, 0.0, z))?;
        it.generator()?.height(x, z).map_err(Error::runtime)
    })?;
    world.add("get_biome", |it, at| {
        Ok(it.generator()?.biome(cell(at)?).map_err(Error::runtime)?.unwrap_or_default().to_owned())
    })?;
    world.add("find_structures", |it, (name, x, y, z, radius): (String, _, _, _, i32)| {
        let search = Search::new(it.generator()?, &name, cell((x, y, z))?, radius)
            .map_err(Error::runtime)?;
        if search.plot_count() > MAX_PLOTS {
            return Err(Error::runtime(
                "in Luau, the radius is at most 8 times the structure's spacing",
            ));
        }
        let found = search.run(|| false).map_err(Error::runtime)?;
        Ok(Plain(Value::Array(found.into_iter().map(Value::Vector3i).collect())))
    })
}

fn add_writes(world: &Methods) -> LuaResult<()> {
    world.add(
        "set_block",
        |it, (x, y, z, name, turn): (f64, f64, f64, LuaString, Option<i64>)| {
            let edit = Edit::Block { cell: cell((x, y, z))?, block: it.named(&name, turn)? };
            it.edit(it.snapshot.map.linked(edit))
        },
    )?;
    world.add("set_level", |it, (x, y, z, level)| {
        it.edit(Edit::Level { cell: cell((x, y, z))?, level })
    })?;
    world.add("set_state", |it, (x, y, z, state, value): (_, _, _, LuaString, LuaValue)| {
        let (cell, state, value) = (cell((x, y, z))?, state.to_str()?, value.to_string()?);
        if !it.snapshot.map.bounds().cells().contains(cell) {
            return Ok(());
        }
        let block = it.edited_map(cell).get(cell).ok_or(EditError::NotLoaded(CellBox::of(cell)));
        let id = block.map_err(Error::runtime)?.id();
        it.snapshot.map.table().with_state(id, &state, &value).map_err(Error::runtime)?;
        let edit = it.edited_map(cell).linked(Edit::of_state(cell, &state, &value));
        it.edit(edit)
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
        let before = it.replaced_data(cell)?;
        let data = dictionary(read(&data, &own_part(&before), lua)?, "block")?;
        let data = stored::keeping_items(&data, &before).to_bytes();
        it.check_room_for_data(cell, data.len())?;
        it.edit(Edit::Data { cell, data: data.into() })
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
        if !it.snapshot.map.bounds().cells().contains(cell) {
            return Ok(());
        }
        let block = it.edited_map(cell).get(cell).ok_or(ScheduleError::NotLoaded(cell));
        it.add(Effect::Schedule(cell, block.map_err(Error::runtime)?.id(), delay, message))
    })
}

impl Context {
    fn generator(&self) -> LuaResult<&dyn Generator> {
        self.snapshot
            .inputs
            .generator
            .as_deref()
            .ok_or_else(|| Error::runtime("the world has no generator"))
    }

    /// The block in `cell`, as this script sees it. A rule sees the blocks as they were, so that
    /// its cells all change at once.
    #[inline]
    fn block(&mut self, cell: Cell) -> Option<Block> {
        let is_rule = self.own.is_none() && self.game.is_none();
        if is_rule { self.snapshot.map.get(cell) } else { self.edited_map(cell).get(cell) }
    }

    /// The data that a write would replace. Where nothing is loaded the script cannot have read that.
    fn replaced_data(&mut self, cell: Cell) -> LuaResult<Value> {
        let map = self.edited_map(cell);
        if map.get(cell).is_none() && map.bounds().cells().contains(cell) {
            return Err(Error::runtime(format!(
                "{cell} is not loaded, so writing might wipe its data"
            )));
        }
        self.block_data(cell)
    }

    pub(super) fn block_data(&mut self, cell: Cell) -> LuaResult<Value> {
        let map = self.edited_map(cell);
        let Some(bytes) = map.data(cell) else { return Ok(Value::record([])) };
        Value::from_typed_bytes(bytes)
            .ok_or_else(|| Error::runtime(format!("the data at {cell} is no plain value")))
    }

    pub(super) fn check_room_for_data(&mut self, cell: Cell, bytes: usize) -> LuaResult<()> {
        let map = self.edited_map(cell);
        let added = bytes.saturating_sub(map.data(cell).map_or(0, |old| old.len()));
        let column = map.column(ColumnPos::of(cell)).filter(|_| added > 0);
        if column.is_some_and(|it| it.data_bytes() + added > MAX_COLUMN_DATA_BYTES) {
            return Err(Error::runtime(EditError::TooMuchData(added)));
        }
        Ok(())
    }

    fn named(&self, name: &LuaString, orientation: Option<i64>) -> LuaResult<Block> {
        let (name, table) = (name.to_str()?, self.snapshot.map.table());
        let id = table.find(&name).map_err(Error::runtime)?;
        let turn = Orientation::new(orientation.unwrap_or(0))
            .ok_or_else(|| Error::runtime("an orientation is 0 to 23"))?;
        Ok(table.placed(id, turn))
    }

    /// Asks for an edit. One outside the world does nothing, so that a rule need not mind the
    /// world's edge.
    pub(super) fn edit(&mut self, edit: Edit) -> LuaResult<()> {
        let (bounds, table) = (self.snapshot.map.bounds(), self.snapshot.map.table());
        if !edit.cells().overlaps(bounds.cells()) {
            return Ok(());
        }
        edit.check(bounds, table).map_err(Error::runtime)?;
        self.add(Effect::Edit(edit))
    }
}

/// A block's states, as a script sees them.
pub fn states_value(states: &[(String, StateValue)]) -> Value {
    Value::record(states.iter().map(|(name, value)| (name.as_str(), state_value(value))))
}

fn state_value(value: &StateValue) -> Value {
    match value {
        &StateValue::Bool(value) => Value::Bool(value),
        &StateValue::Int(value) => Value::Int(value),
        StateValue::Text(text) => text.as_str().into(),
    }
}

/// The cell that holds a point.
pub(super) fn cell((x, y, z): (f64, f64, f64)) -> LuaResult<Cell> {
    let position = Position::from_point([x, y, z].into());
    position.map(|it| it.cell).ok_or_else(|| Error::runtime(format!("({x}, {y}, {z}) is no place")))
}

fn seconds(delay: f64) -> LuaResult<f64> {
    Some(delay).filter(|&it| is_delay(it)).ok_or_else(|| Error::runtime(ScheduleError::BadDelay))
}
