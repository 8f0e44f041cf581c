//! What a script's top level made, kept for further calls for as long as none can tell.
//!
//! Running the top level for each call is always right, but slow if it builds a large table. So its
//! tables are frozen, and its locals are watched. A script that writes either is run afresh instead.

use std::ffi::c_int;

use mlua::{Function, Lua, MultiValue, Table, Value as LuaValue, ffi};
use rustc_hash::FxHashSet;

use crate::atoms::{self, Constants};

/// The most that is frozen, in entries of tables and in 16 bytes of text. What is kept counts as
/// every script's memory.
const MAX_SIZE: usize = 1 << 16;
/// Words for the ways in which a script could notice that its tables are frozen, and go on.
const REVEALING: [&str; 3] = ["pcall", "coroutine", "isfrozen"];

pub(crate) struct Frozen {
    pub functions: Table,
    pub constants: Constants,
    /// For each local that a function uses, that function and then the local's value.
    watched: Table,
    /// The number that each watched local has in its function.
    numbers: Vec<c_int>,
}

/// The addresses of the tables and functions that all scripts share, which keep no state.
pub(crate) type Builtins = FxHashSet<usize>;

/// The built-ins in `globals`, and in the libraries there.
pub(crate) fn builtins(globals: &Table) -> mlua::Result<Builtins> {
    let (mut found, mut tables) = (Builtins::default(), vec![globals.clone()]);
    while let Some(table) = tables.pop() {
        table.for_each(|_: LuaValue, value: LuaValue| {
            if found.insert(value.to_pointer().addr()) {
                tables.extend(value.as_table().cloned());
            }
            Ok(())
        })?;
    }
    Ok(found)
}

pub(crate) fn may_be_frozen(source: &str) -> bool {
    !REVEALING.iter().any(|word| source.contains(word))
}

impl Frozen {
    /// Freezes all that a script's `functions` and `globals` can reach. If there is too much, or
    /// something that cannot be frozen, it gives `None` and has changed nothing.
    pub fn new(
        functions: &Table,
        globals: &Table,
        builtins: &Builtins,
        lua: &Lua,
    ) -> mlua::Result<Option<Self>> {
        let (watched, mut numbers) = (lua.create_table()?, Vec::new());
        let (mut seen, mut tables, mut size) = (FxHashSet::default(), Vec::new(), 0);
        let mut waiting = [functions, globals].map(|it| LuaValue::Table(it.clone())).to_vec();
        while let Some(value) = waiting.pop() {
            let address = value.to_pointer().addr();
            size += 1;
            match value {
                _ if size + waiting.len() > MAX_SIZE => return Ok(None),
                LuaValue::Nil | LuaValue::Boolean(_) | LuaValue::LightUserData(_) => {}
                LuaValue::Integer(_) | LuaValue::Number(_) => {}
                _ if builtins.contains(&address) || !seen.insert(address) => {}
                LuaValue::String(text) => size += text.as_bytes().len() / 16,
                LuaValue::Table(table) => {
                    for entry in table.pairs::<LuaValue, LuaValue>().take(MAX_SIZE) {
                        waiting.extend(<[_; 2]>::from(entry?));
                    }
                    let metatable = table.metatable().filter(|_| table != *globals);
                    waiting.extend(metatable.map(LuaValue::Table));
                    tables.push(table);
                }
                LuaValue::Function(function) if function.info().what != "C" => {
                    for (local, number) in locals_of(&function, lua)?.into_iter().zip(1..) {
                        watched.raw_set(2 * numbers.len() + 1, &function)?;
                        watched.raw_set(2 * numbers.len() + 2, &local)?;
                        numbers.push(number);
                        waiting.push(local);
                    }
                }
                _ => return Ok(None),
            }
        }
        if size > MAX_SIZE {
            return Ok(None);
        }
        tables.iter().for_each(|table| table.set_readonly(true));
        let constants = atoms::constants(lua);
        Ok(Some(Self { functions: functions.clone(), constants, watched, numbers }))
    }

    /// Whether each local of the top level is as that left it.
    #[expect(unsafe_code, reason = "mlua has no safe way to read a function's upvalues")]
    pub fn is_intact(&self, lua: &Lua) -> bool {
        // SAFETY: `watched` is the only argument, so it is at 1. No script can reach it, so each
        // function is where it was put, and has an upvalue of that number. Three slots are used of
        // the twenty that a C function has.
        let compare = |state| unsafe {
            let mut is_same = true;
            for (&number, at) in self.numbers.iter().zip((1..).step_by(2)) {
                ffi::lua_rawgeti(state, 1, at);
                ffi::lua_getupvalue(state, -1, number);
                ffi::lua_rawgeti(state, 1, at + 1);
                is_same &= ffi::lua_rawequal(state, -1, -2) != 0;
                ffi::lua_settop(state, 1);
            }
            ffi::lua_settop(state, 0);
            ffi::lua_pushboolean(state, is_same.into());
        };
        // SAFETY: As above.
        self.numbers.is_empty() || unsafe { lua.exec_raw(&self.watched, compare) }.unwrap_or(false)
    }
}

/// The values of the locals round `function` that it uses.
#[expect(unsafe_code, reason = "mlua has no safe way to read a function's upvalues")]
fn locals_of(function: &Function, lua: &Lua) -> mlua::Result<MultiValue> {
    // SAFETY: `function` is the only argument, so it is at 1. Room is made for each value, and
    // `lua_getupvalue` pushes one unless it gives null.
    unsafe {
        lua.exec_raw(function, |state| {
            for number in 1.. {
                ffi::luaL_checkstack(state, 1, std::ptr::null());
                if ffi::lua_getupvalue(state, 1, number).is_null() {
                    break;
                }
            }
            ffi::lua_remove(state, 1);
        })
    }
}
