//! Calling a script's functions, each whole or not at all.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use loam_jobs::LongJob;
use mlua::{Error, IntoLuaMulti, Lua, Table, Value as LuaValue};

use crate::context::{ContextGuard, Lent, ScriptApi};
use crate::failure::Failure;
use crate::meter::{Meter, Overrun};
use crate::sandbox::{Loaded, Sandbox};
use crate::source::Compiled;

/// The most steps for a script's top level.
const MAX_LOADING_STEPS: u32 = 250_000;

thread_local! {
    /// A worker's idle interpreters, of any type of context.
    static IDLE: RefCell<Vec<Box<dyn Any>>> = RefCell::default();
}

/// One thread's sandbox for scripts that work on a `C`. It starts only when it is first visited.
pub struct Interpreter<C> {
    sandbox: OnceCell<Sandbox>,
    /// On a worker, the job that the calls are part of.
    job: Option<Arc<LongJob>>,
    stalled: Cell<Duration>,
    context: PhantomData<C>,
}

/// Which try at a call this is. One that fails may be tried again.
#[derive(Clone, Copy, PartialEq)]
enum Attempt {
    First,
    /// A try with nothing frozen, since the call may have written to a frozen table.
    Unfrozen,
    /// A try after collecting garbage, which notes each line, since Luau does not say where it ran
    /// out of memory.
    Traced,
}

/// An interpreter while it has a context, in which it can call scripts.
pub struct Visit<'a, C>(&'a Sandbox, PhantomData<C>);

/// What came of calling a function. Only one that has returned has changed anything.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CallOutcome {
    /// The function has run to its end.
    Returned {
        /// Whether its result was `true`.
        is_true: bool,
    },
    /// The function has raised an error, or was stopped.
    Failed {
        /// Whether it was stopped at a limit on work, time or memory.
        has_overrun: bool,
    },
    /// The script has no function of that name.
    NoFunction,
    /// The script does not compile, or its top level failed.
    Broken,
}

impl<C> Default for Interpreter<C> {
    fn default() -> Self {
        Self { sandbox: OnceCell::new(), job: None, stalled: Cell::default(), context: PhantomData }
    }
}

impl<C: ScriptApi> Interpreter<C> {
    /// Gives `work` this worker's interpreter, whose calls stop if `job` is cancelled. The main
    /// thread outlives the library, so it may not keep an interpreter this way.
    pub fn of_this_thread<T>(job: &Arc<LongJob>, work: impl FnOnce(&Self) -> T) -> T {
        // It is taken out meanwhile, since a slow call gives way to other jobs on this thread.
        let idle = IDLE.with_borrow_mut(|idle| {
            let index = idle.iter().position(|it| it.is::<Self>())?;
            idle.swap_remove(index).downcast::<Self>().ok()
        });
        let mut own = idle.unwrap_or_default();
        own.job = Some(job.clone());
        let result = work(&own);
        IDLE.with_borrow_mut(|idle| {
            idle.retain(|it| !it.is::<Self>());
            idle.push(own);
        });
        result
    }

    /// As [`Self::of_this_thread`] on a worker. Any other thread gets a new interpreter, which takes far longer.
    pub fn of_any_thread<T>(job: &Arc<LongJob>, work: impl FnOnce(&Self) -> T) -> T {
        match loam_jobs::is_worker() {
            true => Self::of_this_thread(job, work),
            false => work(&Self { job: Some(job.clone()), ..Self::default() }),
        }
    }

    /// How long slow scripts have held up the main thread since the last call.
    pub fn take_stall(&self) -> Duration {
        self.stalled.take()
    }

    /// Lets `work` run scripts in `context`, and gives that back.
    pub fn visit(&self, context: C, work: impl FnOnce(&Visit<C>)) -> C {
        let sandbox = self.sandbox.get_or_init(|| {
            Sandbox::new::<C>().expect("a new interpreter has the memory that it needs")
        });
        sandbox.lua.set_app_data(Lent { context, is_touched: sandbox.is_touched.clone() });
        sandbox.meter.begin_visit(self.job.clone());
        work(&Visit(sandbox, PhantomData));
        self.stalled.set(self.stalled.get() + sandbox.meter.stall().unwrap_or_default());
        sandbox.lua.remove_app_data::<Lent<C>>().expect("it was just set").context
    }
}

impl<C: ScriptApi> Visit<'_, C> {
    /// The table from [`ScriptApi::install`], to pass to a script's function.
    pub fn api(&self) -> &Table {
        &self.0.api
    }

    /// The sandbox, for what [`ScriptApi::install`] has kept in it.
    pub fn lua(&self) -> &Lua {
        &self.0.lua
    }

    /// The work and the time that this visit has taken.
    pub fn meter(&self) -> &Meter {
        &self.0.meter
    }

    /// The context that the visit was begun with.
    pub fn context(&self) -> ContextGuard<'_, C> {
        ContextGuard(self.0.lua.app_data_mut().expect("a visit has one"))
    }

    /// The names of the functions that `script` returns. A broken script has none. `None` if its top
    /// level fails after using the context, since it may work in another.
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
            Err(_) => (!self.0.is_touched.get()).then(Vec::new),
        }
    }

    /// Calls the function `name` of `script`, for at most so many `steps`. The context is told of a failure.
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
        context.fail(Failure::new(script, function, &error, meter.line()));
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
