//! One sandbox, and calling a script's functions in it.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::rc::Rc;
use std::sync::{Arc, Weak};
use std::time::Duration;

use loam_jobs::LongJob;
use mlua::chunk::ChunkMode;
use mlua::{
    AppDataRefMut, Error, Function, IntoLuaMulti, Lua, LuaOptions, StdLib, Table, Value as LuaValue,
};

use super::atoms::Constants;
use super::context::Context;
use super::frozen::{self, Builtins, Frozen};
use super::meter::{MAX_HEAP_BYTES, Meter, Overrun};
use super::{api, atoms, library};
use crate::effect::Effect;
use crate::failures::Failure;
use crate::scripts::Compiled;

/// For a script's top level.
const MAX_LOADING_STEPS: u32 = 250_000;
/// What is left of Luau's own globals can reach nothing but its arguments.
const FORBIDDEN: [&str; 7] =
    ["require", "loadstring", "getfenv", "setfenv", "collectgarbage", "gcinfo", "newproxy"];

/// It starts only when a script needs it.
#[derive(Default)]
pub(crate) struct Interpreter {
    sandbox: OnceCell<Sandbox>,
    /// On a worker, the tick that it is working for.
    job: Option<Arc<LongJob>>,
    stalled: Cell<Duration>,
}

struct Sandbox {
    lua: Lua,
    /// Makes a script's own globals fall back on the shared ones, which are frozen.
    inheritance: Table,
    world: Table,
    meter: Rc<Meter>,
    builtins: Builtins,
    no_constants: Constants,
    loaded: RefCell<Vec<Loaded>>,
}

struct Loaded {
    script: Weak<Compiled>,
    top_level: Function,
    globals: Table,
    frozen: Option<Frozen>,
    /// Whether its top level has to run for each call.
    is_stateful: bool,
}

/// A call that fails may be tried again.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    First,
    /// It may have written to a table that was frozen.
    Unfrozen,
    /// The heap may have been full of garbage. And Luau does not say where it ran out.
    Traced,
}

/// An interpreter, while one job has it.
pub(crate) struct Visit<'a>(&'a Sandbox);

/// What came of calling a function. Only one that has returned has changed anything.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CallOutcome {
    Returned {
        is_true: bool,
    },
    Failed {
        has_overrun: bool,
    },
    NoFunction,
    /// The script does not compile, or its top level failed.
    Broken,
}

impl Interpreter {
    /// For workers only: the main thread outlives the library, and so may not keep one this way.
    pub fn of_this_thread<T>(job: &Arc<LongJob>, work: impl FnOnce(&Self) -> T) -> T {
        thread_local!(static OWN: Cell<Interpreter> = Cell::default());
        let own = Self { job: Some(job.clone()), ..OWN.take() };
        let result = work(&own);
        OWN.set(own);
        result
    }

    /// How long slow scripts have held up the main thread since the last call.
    pub fn take_stall(&self) -> Duration {
        self.stalled.take()
    }

    /// Lets `work` run scripts in `context`, and gives that back.
    pub fn visit(&self, context: Context, work: impl FnOnce(&Visit)) -> Context {
        let sandbox = self.sandbox.get_or_init(|| {
            Sandbox::new().expect("a new interpreter has the memory that it needs")
        });
        sandbox.lua.set_app_data(context);
        sandbox.meter.begin_visit(self.job.clone());
        work(&Visit(sandbox));
        self.stalled.set(self.stalled.get() + sandbox.meter.stall().unwrap_or_default());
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
            | StdLib::BUFFER
            | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::default())?;
        FORBIDDEN.into_iter().try_for_each(|name| lua.globals().raw_remove(name))?;
        library::install(&lua)?;
        let world = api::install(&lua)?;
        let inheritance = lua.create_table_from([("__index", lua.globals())])?;
        inheritance.raw_set("__metatable", false)?;
        let builtins = frozen::builtins(&lua.globals())?;
        lua.sandbox(true)?;
        lua.set_memory_limit(MAX_HEAP_BYTES)?;
        let meter = Rc::new(Meter::new());
        let own = meter.clone();
        lua.set_interrupt(move |lua| own.step(lua));
        Ok(Self {
            lua,
            inheritance,
            world,
            meter,
            builtins,
            no_constants: Constants::default(),
            loaded: RefCell::default(),
        })
    }

    fn loaded(&self, script: &Arc<Compiled>) -> mlua::Result<RefMut<'_, Loaded>> {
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
    fn start(&self, loaded: &mut Loaded, may_freeze: bool) -> mlua::Result<Table> {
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
        Visit(self).context().is_touched = false;
        let LuaValue::Table(functions) = loaded.top_level.call(())? else {
            return Err(Error::runtime("it must return a table of functions"));
        };
        loaded.is_stateful |= Visit(self).context().is_touched;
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

impl Visit<'_> {
    pub fn world(&self) -> &Table {
        &self.0.world
    }

    pub fn meter(&self) -> &Meter {
        &self.0.meter
    }

    pub fn context(&self) -> AppDataRefMut<'_, Context> {
        self.0.lua.app_data_mut().expect("a visit has one")
    }

    /// The names of the functions that `script` returns. A broken script has none. `None` if its top
    /// level fails after using the world, since it may work in another.
    pub fn function_names(&self, script: &Arc<Compiled>) -> Option<Vec<String>> {
        let Sandbox { lua, meter, .. } = self.0;
        if !script.has_compiled() {
            return Some(Vec::new());
        }
        meter.begin_call(false, lua);
        meter.allow(meter.steps(), MAX_LOADING_STEPS);
        match self.0.loaded(script).and_then(|mut loaded| self.0.start(&mut loaded, true)) {
            Ok(table) => {
                let entries = table.pairs::<LuaValue, LuaValue>().flatten();
                let functions = entries.filter(|(_, value)| value.is_function());
                Some(
                    functions
                        .filter_map(|(name, _)| Some(name.as_string()?.to_string_lossy()))
                        .collect(),
                )
            }
            Err(_) => (!self.context().is_touched).then(Vec::new),
        }
    }

    /// Calls the function `name` of `script`, for at most so many `steps`. A failure is an effect.
    pub fn call<A: IntoLuaMulti>(
        &self,
        script: &Arc<Compiled>,
        name: &str,
        steps: u32,
        arguments: impl Fn(&Lua) -> mlua::Result<A>,
    ) -> CallOutcome {
        let Sandbox { lua, meter, .. } = self.0;
        if !script.has_compiled() || meter.is_cancelled() {
            return CallOutcome::Broken;
        }
        let (checkpoint, has_started) = (self.context().begin_call(), Cell::new(false));
        let first_step = meter.steps();
        let attempt = |loaded: &mut Loaded, attempt| {
            if attempt != Attempt::First {
                loaded.frozen = None;
                self.context().roll_back(checkpoint.clone());
            }
            meter.begin_call(attempt == Attempt::Traced, lua);
            meter.allow(first_step, MAX_LOADING_STEPS);
            let function = self.0.start(loaded, attempt == Attempt::First)?.raw_get(name)?;
            // Whether the top level ran differs from thread to thread, so its steps count for nothing else.
            meter.allow(first_step, steps);
            let LuaValue::Function(function) = function else { return Ok(None) };
            has_started.set(true);
            function.call::<LuaValue>(arguments(lua)?).map(Some)
        };
        let result = self.0.loaded(script).and_then(|mut loaded| {
            let mut result = attempt(&mut loaded, Attempt::First);
            if loaded.frozen.is_some() && result.is_err() && meter.overrun().is_none() {
                result = attempt(&mut loaded, Attempt::Unfrozen);
                loaded.is_stateful |= result.is_ok();
            }
            if result.as_ref().is_err_and(is_out_of_memory) && lua.gc_collect().is_ok() {
                result = attempt(&mut loaded, Attempt::Traced);
            }
            loaded.is_stateful |= loaded.frozen.take_if(|it| !it.is_intact(lua)).is_some();
            result
        });
        let error = match (result, meter.overrun()) {
            (_, Some(overrun)) => Error::runtime(overrun),
            (Ok(Some(value)), None) => {
                return CallOutcome::Returned { is_true: value == LuaValue::Boolean(true) };
            }
            (Ok(None), None) => {
                self.context().roll_back(checkpoint);
                return CallOutcome::NoFunction;
            }
            (Err(error), None) if is_out_of_memory(&error) => Error::runtime(Overrun::Memory),
            (Err(error), None) => error,
        };
        let mut context = self.context();
        context.roll_back(checkpoint);
        let function = if has_started.get() { name } else { "" };
        context.effects.push(Effect::Failure(Failure::new(script, function, &error, meter.line())));
        match has_started.get() {
            true => CallOutcome::Failed { has_overrun: meter.overrun().is_some() },
            false => CallOutcome::Broken,
        }
    }
}

fn is_out_of_memory(error: &Error) -> bool {
    match error {
        Error::CallbackError { cause, .. } | Error::BadArgument { cause, .. } => {
            is_out_of_memory(cause)
        }
        other => matches!(other, Error::MemoryError(_)),
    }
}
