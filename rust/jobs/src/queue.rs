//! A queue for one kind of job, and for the results.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use crate::{Pool, Priority};

/// Enough short jobs to keep a thread busy from one frame to the next.
const JOBS_PER_THREAD: usize = 96;

/// A job's ticket and result. `None` if the job was cancelled or panicked.
type JobResult<T> = Option<(Ticket, T)>;

/// Submits jobs that give a `T`, and collects what they give.
pub struct JobQueue<T> {
    pool: Pool,
    sender: Sender<JobResult<T>>,
    receiver: Receiver<JobResult<T>>,
    outstanding: usize,
}

/// The claim to a job's result. Dropping it cancels the job: if that has not begun it never
/// will, and either way its result is not delivered. So a stale result cannot arrive.
#[derive(Debug)]
#[must_use = "dropping a ticket cancels its job"]
pub struct Ticket {
    is_cancelled: Arc<AtomicBool>,
}

/// Reports back however the job ends, a panic included, so that its place in the queue is freed.
struct ResultSender<T> {
    sender: Sender<JobResult<T>>,
    result: JobResult<T>,
}

impl<T: Send + 'static> JobQueue<T> {
    /// A queue onto `pool`.
    pub fn new(pool: &Pool) -> Self {
        let (sender, receiver) = channel();
        Self { pool: pool.clone(), sender, receiver, outstanding: 0 }
    }

    /// How many more jobs it is worth submitting. Work that waits with its owner instead can
    /// still be reordered or forgotten for free.
    pub fn room(&self) -> usize {
        self.capacity().saturating_sub(self.outstanding)
    }

    /// The queue's [room](Self::room) when it is empty.
    pub fn capacity(&self) -> usize {
        self.pool.thread_count() * JOBS_PER_THREAD
    }

    /// Jobs submitted and not yet collected.
    pub fn outstanding(&self) -> usize {
        self.outstanding
    }

    /// Submits `job`.
    pub fn spawn(
        &mut self,
        priority: Priority,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Ticket {
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let twin = Ticket { is_cancelled: is_cancelled.clone() };
        let report = ResultSender { sender: self.sender.clone(), result: None };
        self.outstanding += 1;
        self.pool.submit(priority, Box::new(move || report.run(twin, job)));
        Ticket { is_cancelled }
    }

    /// Has a worker drop `garbage`. Freeing a row of columns would take a third of a frame's budget.
    pub fn discard(&self, garbage: impl Send + 'static) {
        self.pool.discard(garbage);
    }

    /// The next result whose ticket is still held.
    pub fn collect(&mut self) -> Option<T> {
        self.next_result(|receiver| receiver.try_recv().ok())
    }

    /// The next result whose ticket is still held, waiting for up to `patience` while there are jobs.
    pub fn wait(&mut self, patience: Duration) -> Option<T> {
        if patience.is_zero() {
            return self.collect();
        }
        let pool = self.pool.clone();
        self.next_result(|receiver| {
            // The jobs of other queues may be ahead.
            loop {
                match receiver.try_recv() {
                    Err(_) if pool.help() => {}
                    Err(_) => return receiver.recv_timeout(patience).ok(),
                    Ok(result) => return Some(result),
                }
            }
        })
    }

    fn next_result(
        &mut self,
        next: impl Fn(&Receiver<JobResult<T>>) -> Option<JobResult<T>>,
    ) -> Option<T> {
        while self.outstanding > 0 {
            let outcome = next(&self.receiver)?;
            self.outstanding -= 1;
            if let Some((_, result)) = outcome.filter(|(ticket, _)| !ticket.is_cancelled()) {
                return Some(result);
            }
        }
        None
    }
}

impl Ticket {
    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }
}

impl<T> ResultSender<T> {
    fn run(mut self, ticket: Ticket, job: impl FnOnce() -> T) {
        if !ticket.is_cancelled() {
            self.result = Some((ticket, job()));
        }
    }
}

impl<T> Drop for ResultSender<T> {
    fn drop(&mut self) {
        // If the queue is gone, nobody wants the result.
        let _ = self.sender.send(self.result.take());
    }
}
