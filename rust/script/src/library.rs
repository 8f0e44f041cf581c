//! What Loam changes in Luau's own library.

use mlua::chunk::Compiler;
use mlua::{Function, Lua, Table, Value as LuaValue};

use crate::atoms::{self, Atom};
use crate::{operators, values, vectors};

/// The built-in functions for whose calls the compiler must not put in its own code.
pub(crate) const REPLACED_BUILTINS: [&str; 2] = ["vector.create", "typeof"];
/// About as many comparisons as take a third of a second.
const MAX_QUICK_SORT: usize = 1 << 24;

pub(crate) fn install(lua: &Lua) -> mlua::Result<()> {
    atoms::install(lua);
    operators::install(lua)?;
    vectors::install(lua)?;
    let kind_of_atom = lua.create_function(|_, atom: Atom| Ok(atom.type_name()))?;
    let arguments = (lua.create_function(is_quick_to_sort)?, kind_of_atom, values::install(lua)?);
    // With no lines of its own, its errors get those of the scripts that call it.
    let compiler = Compiler::new().set_debug_level(0).set_disabled_builtins(REPLACED_BUILTINS);
    lua.load(include_str!("library.luau")).set_name("=loam").set_compiler(compiler).call(arguments)
}

/// Whether Luau's own sort would soon be over, or can be stopped in the script's own `compare`.
fn is_quick_to_sort(_: &Lua, (items, compare): (Table, Option<Function>)) -> mlua::Result<bool> {
    if let Some(compare) = compare {
        return Ok(compare.info().what != "C");
    }
    let mut cost = 0_usize;
    items.for_each_value(|item: LuaValue| {
        cost = cost.saturating_add(match item {
            LuaValue::Integer(_) | LuaValue::Number(_) => 1,
            LuaValue::String(text) => 1 + text.as_bytes().len() / 64,
            _ => MAX_QUICK_SORT,
        });
        Ok(())
    })?;
    Ok(cost.saturating_mul(items.raw_len().max(2).ilog2() as usize) < MAX_QUICK_SORT)
}
