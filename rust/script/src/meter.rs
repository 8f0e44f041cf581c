//! The limits on a call's work, time and memory, which are checked at each of its steps.
//!
//! A step is a call, a return or a turn of a loop.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use loam_jobs::LongJob;
use mlua::{Error, Lua, VmState};

/// The most memory that may still be in use after garbage has been collected.
const MAX_MEMORY_BYTES: usize = 64 << 20;
/// The most memory with garbage, and with what one step takes before it can be checked.
pub(crate) const MAX_HEAP_BYTES: usize = 4 * MAX_MEMORY_BYTES;
/// A call begins with at most so much garbage.
const MAX_LEFTOVER_BYTES: usize = 4 << 20;
/// Counting steps misses slow built-in functions, for which these are the last resort.
const MAX_TIME_ON_WORKER: Duration = Duration::from_secs(5);
const MAX_TIME_ON_MAIN_THREAD: Duration = Duration::from_secs(1);
/// No step takes longer, so the rest of such a gap is time in which the process did not run.
const MAX_STEP_TIME: Duration = Duration::from_millis(500);
const CHECK_INTERVAL: Duration = Duration::from_millis(5);
/// The main thread begins no further call in a visit that has taken this long.
const STALL: Duration = Duration::from_millis(100);

/// Why a call was stopped.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Overrun {
    #[error("it runs for too long: is there an endless loop?")]
    Time,
    #[error("it uses more than {} MiB of memory", MAX_MEMORY_BYTES >> 20)]
    Memory,
}

/// Counts the steps, the time and the memory of one sandbox's calls.
pub struct Meter {
    /// On a worker, the job that the calls are part of.
    job: RefCell<Option<Arc<LongJob>>>,
    /// How many steps each check stands for.
    stride: u32,
    steps: Cell<u64>,
    last_step: Cell<u64>,
    next_check: Cell<Instant>,
    call_time: Cell<Duration>,
    visit_time: Cell<Duration>,
    /// The size of the heap at which garbage is collected, to see how much is in use.
    collect_at: Cell<usize>,
    /// The size of the heap when garbage was last collected between calls.
    clean_bytes: Cell<usize>,
    overrun: Cell<Option<Overrun>>,
    is_tracing: Cell<bool>,
    line: Cell<usize>,
}

impl Meter {
    pub(crate) fn new(stride: u32) -> Self {
        Self {
            stride,
            job: RefCell::default(),
            steps: Cell::default(),
            last_step: Cell::default(),
            next_check: Cell::new(Instant::now()),
            call_time: Cell::default(),
            visit_time: Cell::default(),
            collect_at: Cell::new(MAX_MEMORY_BYTES),
            clean_bytes: Cell::default(),
            overrun: Cell::default(),
            is_tracing: Cell::default(),
            line: Cell::default(),
        }
    }

    pub(crate) fn begin_visit(&self, job: Option<Arc<LongJob>>) {
        self.job.replace(job);
        self.next_check.set(Instant::now() + CHECK_INTERVAL);
        self.visit_time.take();
        self.steps.take();
    }

    /// A call that `is_traced` notes the line of each step, which is slow.
    pub(crate) fn begin_call(&self, is_traced: bool, lua: &Lua) {
        // Within a call, stale slots of the stack could keep the last call's garbage alive.
        if lua.used_memory() > self.clean_bytes.get() + MAX_LEFTOVER_BYTES
            && lua.gc_collect().is_ok()
        {
            self.clean_bytes.set(lua.used_memory());
        }
        self.call_time.take();
        self.overrun.take();
        self.collect_at.set(MAX_MEMORY_BYTES);
        self.is_tracing.set(is_traced);
        self.line.set(1);
    }

    /// Counts on `from` a number of steps, and stops the call after so many `more`.
    pub(crate) fn allow(&self, from: u64, more: u32) {
        crate::stride::restart();
        self.steps.set(from);
        self.last_step.set(from + u64::from(more));
    }

    /// How many steps have been taken since the visit began.
    pub fn steps(&self) -> u64 {
        self.steps.get()
    }

    /// How long the visit has held up the main thread, if that is long enough to notice.
    pub fn stall(&self) -> Option<Duration> {
        Some(self.visit_time.get()).filter(|&time| time > STALL && self.job.borrow().is_none())
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.job.borrow().as_ref().is_some_and(|job| job.is_cancelled())
    }

    pub(crate) fn overrun(&self) -> Option<Overrun> {
        self.overrun.get()
    }

    /// Where the call was stopped, or where a traced one last was.
    pub(crate) fn line(&self) -> usize {
        self.line.get()
    }

    /// Counts one step. Once a limit is passed this fails every time, so that `pcall` cannot hold
    /// it off.
    pub(crate) fn step(&self, lua: &Lua) -> mlua::Result<VmState> {
        if self.overrun.get().is_none() {
            self.overrun.set(self.check(lua).err());
            if self.overrun.get().is_some() || self.is_tracing.get() {
                // Built-in functions have no lines.
                let lines = (0..).map_while(|it| lua.inspect_stack(it, |it| it.current_line()));
                self.line.set(lines.flatten().find(|&line| line > 0).unwrap_or(self.line.get()));
            }
        }
        self.overrun.get().map_or(Ok(VmState::Continue), |it| Err(Error::runtime(it)))
    }

    fn check(&self, lua: &Lua) -> Result<(), Overrun> {
        self.steps.set(self.steps.get() + u64::from(self.stride));
        if self.steps.get() > self.last_step.get() {
            return Err(Overrun::Time);
        }
        if lua.used_memory() > self.collect_at.get() {
            lua.gc_collect().map_err(|_| Overrun::Memory)?;
            if lua.used_memory() > MAX_MEMORY_BYTES {
                return Err(Overrun::Memory);
            }
            // Or a call that is near the limit would collect at every step.
            self.collect_at.set(MAX_MEMORY_BYTES.max(lua.used_memory() + MAX_MEMORY_BYTES / 4));
        }
        let now = Instant::now();
        if now < self.next_check.get() { Ok(()) } else { self.check_time(now) }
    }

    fn check_time(&self, now: Instant) -> Result<(), Overrun> {
        let gap = MAX_STEP_TIME.min(now - self.next_check.get() + CHECK_INTERVAL);
        self.call_time.set(self.call_time.get() + gap);
        self.visit_time.set(self.visit_time.get() + gap);
        let job = self.job.borrow();
        if let Some(job) = &*job {
            job.give_way(gap);
        }
        self.next_check.set(Instant::now() + CHECK_INTERVAL);
        let limit = if job.is_some() { MAX_TIME_ON_WORKER } else { MAX_TIME_ON_MAIN_THREAD };
        if self.call_time.get() > limit || self.is_cancelled() {
            return Err(Overrun::Time);
        }
        Ok(())
    }
}
