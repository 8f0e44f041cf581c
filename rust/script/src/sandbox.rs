//! One Luau state, and the scripts that are loaded in it.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use mlua::chunk::ChunkMode;
use mlua::{Error, Function, Lua, LuaOptions, StdLib, Table, Value as LuaValue};

use crate::atoms::{self, Constants};
use crate::context::{self, ScriptApi};
use crate::frozen::{self, Builtins, Frozen};
use crate::library;
use crate::meter::{MAX_HEAP_BYTES, Meter};
use crate::reading::UserDataReader;
use crate::source::Compiled;
use crate::stride;

/// The globals that are removed. What is left of Luau's own can reach nothing but its arguments.
const FORBIDDEN: [&str; 7] =
    ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

pub(crate) struct Sandbox {
    pub lua: Lua,
    /// Makes a script's own globals fall back on the shared ones, which are frozen.
    inheritance: Table,
    pub api: Table,
    pub meter: Rc<Meter>,
    /// Whether a script has used its context since the last top level began.
    pub is_touched: Rc<Cell<bool>>,
    builtins: Builtins,
    no_constants: Constants,
    loaded: RefCell<Vec<Loaded>>,
}

/// A script as one sandbox has it.
pub(crate) struct Loaded {
    script: Weak<Compiled>,
    top_level: Function,
    globals: Table,
    pub frozen: Option<Frozen>,
    /// Whether the script's top level has to run for each call.
    pub is_stateful: bool,
}

impl Sandbox {
    pub fn new<C: ScriptApi>() -> mlua::Result<Self> {
        let libraries = StdLib::MATH
            | StdLib::STRING
            | StdLib::TABLE
            | StdLib::BIT
            | StdLib::UTF8
            | StdLib::BUFFER
            | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        FORBIDDEN.into_iter().try_for_each(|name| lua.globals().raw_remove(name))?;
        library::install(&lua)?;
        lua.set_app_data(UserDataReader(C::read_user_data));
        let api = context::install::<C>(&lua)?;
        let inheritance = lua.create_table_from([("__index", lua.globals())])?;
        inheritance.raw_set("__metatable", false)?;
        let builtins = frozen::builtins(&lua.globals())?;
        lua.sandbox(true)?;
        lua.set_memory_limit(MAX_HEAP_BYTES)?;
        let meter = Rc::new(Meter::new(if C::IS_CHECKED_IN_STRIDES { stride::STRIDE } else { 1 }));
        let own = meter.clone();
        lua.set_interrupt(move |lua| own.step(lua));
        if C::IS_CHECKED_IN_STRIDES {
            stride::install(&lua)?;
        }
        Ok(Self {
            lua,
            inheritance,
            api,
            is_touched: Rc::default(),
            meter,
            builtins,
            no_constants: Constants::default(),
            loaded: RefCell::default(),
        })
    }

    pub fn loaded(&self, script: &Arc<Compiled>) -> mlua::Result<RefMut<'_, Loaded>> {
        let mut loaded = self.loaded.borrow_mut();
        let known = loaded.iter().position(|it| it.script.as_ptr() == Arc::as_ptr(script));
        if known.is_none() {
            loaded.retain(|it| it.script.strong_count() > 0);
            loaded.push(self.load(script)?);
        }
        let index = known.unwrap_or(loaded.len() - 1);
        Ok(RefMut::map(loaded, |loaded| &mut loaded[index]))
    }

    /// Gives a script's table of functions, with nothing left of any earlier call.
    pub fn start(&self, loaded: &mut Loaded, may_freeze: bool) -> mlua::Result<Table> {
        let (lua, globals) = (&self.lua, &loaded.globals);
        if let Some(frozen) = &loaded.frozen {
            atoms::reset(lua, &frozen.constants);
            return Ok(frozen.functions.clone());
        }
        if globals.is_readonly() || !globals.is_empty() {
            globals.set_readonly(false);
            globals.clear()?;
        }
        atoms::reset(lua, &self.no_constants);
        self.is_touched.set(false);
        let LuaValue::Table(functions) = loaded.top_level.call(())? else {
            return Err(Error::runtime("it must return a table of functions"));
        };
        loaded.is_stateful |= self.is_touched.get();
        if may_freeze && !loaded.is_stateful {
            loaded.frozen = Frozen::new(&functions, globals, &self.builtins, lua)?;
            loaded.is_stateful = loaded.frozen.is_none();
        }
        Ok(functions)
    }

    fn load(&self, script: &Arc<Compiled>) -> mlua::Result<Loaded> {
        let globals = self.lua.create_table()?;
        globals.set_metatable(Some(self.inheritance.clone()))?;
        globals.set_safeenv(true);
        let chunk = self.lua.load(&script.bytecode[..]).set_mode(ChunkMode::Binary);
        let top_level = chunk.set_name("=").set_environment(globals.clone()).into_function()?;
        Ok(Loaded {
            script: Arc::downgrade(script),
            top_level,
            globals,
            frozen: None,
            is_stateful: !frozen::may_be_frozen(&script.script.source),
        })
    }
}
