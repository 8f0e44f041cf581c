//! One sandbox, and its limits.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use mlua::chunk::ChunkMode;
use mlua::{AppDataRefMut, Error, Function, IntoLuaMulti, Lua, LuaOptions, StdLib, Table, VmState};

use super::scripts::Compiled;
use super::{Context, Effect, api};

const MAX_MEMORY_BYTES: usize = 64 << 20;
/// Work is counted in calls and turns of loops. That misses slow built-in functions, for which
/// this is the last resort.
const MAX_TIME: Duration = Duration::from_secs(5);
/// What is left of Luau's own globals can reach nothing but its arguments.
const FORBIDDEN: [&str; 7] =
    ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

/// It starts only when a script needs it.
#[derive(Default)]
pub(crate) struct Interpreter(OnceCell<Sandbox>);

struct Sandbox {
    lua: Lua,
    /// Makes a script's own globals fall back on the shared ones, which are frozen.
    inheritance: Table,
    world: Table,
    meter: Rc<Meter>,
}

#[derive(Default)]
struct Meter {
    work_left: Cell<u32>,
    /// Set once a call has gone on for a while.
    deadline: Cell<Option<Instant>>,
    line: Cell<usize>,
}

/// An interpreter, while one job has it.
pub(super) struct Visit<'a>(&'a Sandbox);

impl Interpreter {
    /// For workers only: the main thread outlives the library, and so may not keep one this way.
    pub fn of_this_thread<T>(work: impl FnOnce(&Self) -> T) -> T {
        thread_local!(static OWN: Interpreter = Interpreter::default());
        OWN.with(work)
    }

    /// Lets `work` run scripts in `context`, and gives that back.
    pub(super) fn visit(&self, context: Context, work: impl FnOnce(&Visit)) -> Context {
        let sandbox = self.0.get_or_init(|| {
            Sandbox::new().expect("a new interpreter has the memory that it needs")
        });
        sandbox.lua.set_app_data(context);
        work(&Visit(sandbox));
        sandbox.lua.remove_app_data().expect("it was just set")
    }
}

impl Sandbox {
    fn new() -> mlua::Result<Self> {
        let libraries = StdLib::MATH
            | StdLib::STRING
            | StdLib::TABLE
            | StdLib::BIT
            | StdLib::UTF8
            | StdLib::VECTOR
            | StdLib::BUFFER
            | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        FORBIDDEN.into_iter().try_for_each(|name| lua.globals().raw_remove(name))?;
        let world = api::install(&lua)?;
        let inheritance = lua.create_table_from([("__index", lua.globals())])?;
        inheritance.raw_set("__metatable", false)?;
        lua.sandbox(true)?;
        lua.set_memory_limit(MAX_MEMORY_BYTES)?;
        let meter = Rc::<Meter>::default();
        let own = meter.clone();
        lua.set_interrupt(move |lua| own.count(lua));
        Ok(Self { lua, inheritance, world, meter })
    }
}

impl Meter {
    /// Once the work is spent it fails every time, so that `pcall` cannot hold it off.
    fn count(&self, lua: &Lua) -> mlua::Result<VmState> {
        let left = self.work_left.get().checked_sub(1).ok_or_else(Self::overrun)?;
        // Running out of memory, and an error in a function of Loam's, come with no line.
        self.line
            .set(lua.inspect_stack(0, |it| it.current_line()).flatten().unwrap_or(self.line.get()));
        let is_late = left % 64 == 0 && {
            let deadline = self.deadline.get().unwrap_or_else(|| Instant::now() + MAX_TIME);
            self.deadline.replace(Some(deadline)).is_some_and(|deadline| Instant::now() > deadline)
        };
        self.work_left.set(if is_late { 0 } else { left });
        Ok(VmState::Continue)
    }

    fn overrun() -> Error {
        Error::runtime("it runs for too long: is there an endless loop?")
    }
}

impl Visit<'_> {
    pub fn lua(&self) -> &Lua {
        &self.0.lua
    }

    pub fn world(&self) -> &Table {
        &self.0.world
    }

    pub fn context(&self) -> AppDataRefMut<'_, Context> {
        self.0.lua.app_data_mut().expect("a visit has one")
    }

    /// Runs `script` for the table of functions that it gives. If it fails, that is an effect.
    pub fn load(&self, script: &Compiled) -> Option<Table> {
        const LOADING_WORK: u32 = 250_000;
        self.guard(script, "", LOADING_WORK, || {
            let globals = self.lua().create_table()?;
            globals.set_metatable(Some(self.0.inheritance.clone()))?;
            globals.set_safeenv(true);
            let chunk = self.lua().load(&script.bytecode[..]).set_mode(ChunkMode::Binary);
            match chunk.set_name("=").set_environment(globals).call(())? {
                mlua::Value::Table(functions) => Ok(functions),
                _ => Err(Error::runtime("it must return a table of functions")),
            }
        })
    }

    /// Calls `function`, which `script` knows by `name`, for at most so much `work`.
    pub fn call(
        &self,
        script: &Compiled,
        name: &str,
        function: &Function,
        work: u32,
        arguments: impl IntoLuaMulti,
    ) -> Option<mlua::Value> {
        self.guard(script, name, work, || function.call(arguments))
    }

    /// What fails does nothing at all.
    pub fn guard<T>(
        &self,
        script: &Compiled,
        name: &str,
        work: u32,
        run: impl FnOnce() -> mlua::Result<T>,
    ) -> Option<T> {
        let (meter, effects) = (&self.0.meter, self.context().effects.len());
        meter.work_left.set(work);
        meter.deadline.set(None);
        meter.line.set(1);
        let error = match run() {
            _ if meter.work_left.get() == 0 => Meter::overrun(),
            Ok(result) => return Some(result),
            Err(error) => error,
        };
        let message = describe(&error, &script.script.name, meter.line.get());
        let mut context = self.context();
        context.roll_back(effects);
        context.effects.push(Effect::Failure(script.failure(name, message)));
        drop(context);
        // It may have left the memory full.
        let _ = self.lua().gc_collect();
        None
    }
}

fn describe(error: &Error, name: &str, line: usize) -> String {
    let text = match error {
        Error::CallbackError { cause, .. } => return describe(cause, name, line),
        Error::BadArgument { cause, .. } if matches!(**cause, Error::RuntimeError(_)) => {
            return describe(cause, name, line);
        }
        Error::MemoryError(_) => {
            format!("it uses more than {} MiB of memory", MAX_MEMORY_BYTES >> 20)
        }
        Error::RuntimeError(text) => text.clone(),
        other => other.to_string(),
    };
    let text: String = text.lines().next().unwrap_or_default().chars().take(500).collect();
    // Scripts are loaded with no name, so Luau's own messages begin with just their line.
    let is_placed =
        text.strip_prefix(':').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()));
    if is_placed { format!("{name}{text}") } else { format!("{name}:{line}: {text}") }
}
