//! The threads, and the order in which they take jobs.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// Which waiting job a free thread takes: the first kind that has one, and of those the oldest.
///
/// Later stages of loading come before earlier ones, so that what is begun reaches the screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Simulates the world.
    Tick,
    /// Shows the result of an edit.
    Edit,
    /// Meshes or encodes what is loaded.
    Present,
    /// Lights what is loaded.
    Light,
    /// Makes new terrain.
    Generate,
    /// Makes the far view.
    Far,
}

type BoxedJob = Box<dyn FnOnce() + Send>;

thread_local! {
    /// On a worker, the waiting jobs of its pool.
    static BACKLOG: OnceCell<Arc<Backlog>> = const { OnceCell::new() };
}

/// A handle to worker threads. Dropping the last handle discards waiting jobs and joins them.
#[derive(Clone)]
pub struct Pool(Rc<Workers>);

struct Workers {
    backlog: Arc<Backlog>,
    rayon: Option<ThreadPool>,
    threads: Vec<JoinHandle<()>>,
}

/// What a pool shares with its workers: the waiting jobs by priority, and the panics to report.
#[derive(Default)]
struct Backlog {
    waiting: Mutex<[VecDeque<BoxedJob>; 6]>,
    panics: Mutex<Vec<String>>,
}

impl Pool {
    /// Starts `thread_count` workers. With 0, one core is left to the game if there are several.
    pub fn new(thread_count: usize) -> Result<Self, ThreadPoolBuildError> {
        const MOST_CHOSEN: usize = 8;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let count =
            if thread_count == 0 { (cores - 1).clamp(1, MOST_CHOSEN) } else { thread_count };
        // Rayon's own threads are detached. These can be joined before the library is unloaded.
        let (mut threads, backlog) = (Vec::new(), Arc::<Backlog>::default());
        let rayon = ThreadPoolBuilder::new()
            .num_threads(count)
            .spawn_handler(|worker| {
                let name = format!("loam-worker-{}", worker.index());
                let backlog = backlog.clone();
                threads.push(thread::Builder::new().name(name).spawn(|| {
                    BACKLOG.with(|own| _ = own.set(backlog));
                    yield_to_the_game();
                    worker.run()
                })?);
                Ok(())
            })
            .build()?;
        Ok(Self(Rc::new(Workers { backlog, rayon: Some(rayon), threads })))
    }

    /// A pool without threads, whose jobs run only in [`Self::run_seeded`]. For tests.
    pub fn inline() -> Self {
        Self(Rc::new(Workers { backlog: Arc::default(), rayon: None, threads: Vec::new() }))
    }

    /// Runs some waiting jobs on this thread. `seed` decides which, and in what order.
    pub fn run_seeded(&self, seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut chosen = Vec::new();
        for queue in lock(&self.0.backlog.waiting).iter_mut() {
            random.shuffle(queue.make_contiguous());
            chosen.extend(queue.drain(..random.usize(..=queue.len())));
        }
        random.shuffle(&mut chosen);
        chosen.into_iter().for_each(|job| job());
    }

    /// How many jobs run at once.
    pub fn thread_count(&self) -> usize {
        self.0.threads.len().max(1)
    }

    /// The message of a job that panicked, each once. Such a job gives no result.
    pub fn take_panic(&self) -> Option<String> {
        lock(&self.0.backlog.panics).pop()
    }

    /// Drops `garbage` on a worker, if there is one.
    pub(crate) fn discard(&self, garbage: impl Send + 'static) {
        if self.0.rayon.is_some() {
            self.submit(Priority::Present, Box::new(|| drop(garbage)));
        }
    }

    /// Runs the first waiting job here, if there are no threads to. Returns whether it did.
    pub(crate) fn help(&self) -> bool {
        self.0.rayon.is_none() && self.0.backlog.run_first(Priority::Tick)
    }

    pub(crate) fn submit(&self, priority: Priority, job: BoxedJob) {
        lock(&self.0.backlog.waiting)[priority as usize].push_back(job);
        if let Some(rayon) = &self.0.rayon {
            // Rayon has no priorities, so each of its tasks runs whichever job is first by then.
            let backlog = self.0.backlog.clone();
            rayon.spawn(move || _ = backlog.run_first(Priority::Tick));
        }
    }
}

/// For use within a job: `work` for each of `items`, shared out among the job's fellow threads,
/// which steal it before they take any other job. The results keep their order.
pub fn spread<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    // Left to itself, rayon makes so few shares that one thread ends long after the others.
    const SHARES_PER_THREAD: usize = 32;
    if !is_worker() {
        return items.into_iter().map(work).collect();
    }
    let share = items.len().div_ceil(rayon::current_num_threads() * SHARES_PER_THREAD);
    items.into_par_iter().with_max_len(share).map(work).collect()
}

/// Whether this thread is one of a pool's own.
pub fn is_worker() -> bool {
    rayon::current_thread_index().is_some()
}

/// On a worker, runs the first waiting job that is not a tick's. Returns whether there was one.
pub(crate) fn run_lesser_job() -> bool {
    BACKLOG.with(|own| own.get().is_some_and(|backlog| backlog.run_first(Priority::Edit)))
}

impl Backlog {
    /// Runs the first job of the `highest` priority or a lower one. Returns whether there was one.
    fn run_first(&self, highest: Priority) -> bool {
        let first =
            lock(&self.waiting)[highest as usize..].iter_mut().find_map(VecDeque::pop_front);
        let Some(job) = first else { return false };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(job)) {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            lock(&self.panics).push(text.unwrap_or("no message").to_owned());
        }
        true
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        lock(&self.backlog.waiting).iter_mut().for_each(VecDeque::clear);
        self.rayon = None;
        for thread in self.threads.drain(..) {
            // Panics were caught job by job, so there is nothing to report.
            let _ = thread.join();
        }
    }
}

/// Locks `mutex`, poisoned or not. No job runs under these locks, so poison cannot mean a half-made
/// change.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Lowers this thread's priority, so that a frame does not wait for a core. Only on Linux does that
/// leave the rest of the process alone.
fn yield_to_the_game() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
