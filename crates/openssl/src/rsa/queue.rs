//! Gathering the calls of several threads into batches.

use std::sync::mpsc::{self, Sender, TryRecvError};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Runs one batch at a time. Jobs that arrive meanwhile form the next, so nobody waits for company.
pub(super) struct Queue<Kind, Input, Output> {
    state: Mutex<State<Kind, Input, Output>>,
    batch_ended: Condvar,
}

struct State<Kind, Input, Output> {
    waiting: Vec<(Kind, Input, Sender<Output>)>,
    is_running: bool,
}

impl<Kind, Input, Output> Default for Queue<Kind, Input, Output> {
    fn default() -> Self {
        let state = State {
            waiting: Vec::new(),
            is_running: false,
        };
        Self {
            state: Mutex::new(state),
            batch_ended: Condvar::new(),
        }
    }
}

impl<Kind: Clone + PartialEq, Input, Output> Queue<Kind, Input, Output> {
    /// Has some thread call its `run` on this job and the others of its kind. `None` if that
    /// thread panicked.
    pub(super) fn submit(
        &self,
        kind: Kind,
        input: Input,
        run: impl FnOnce(&Kind, &[Input]) -> Vec<Output>,
    ) -> Option<Output> {
        let (sender, receiver) = mpsc::channel();
        let mut state = self.state();
        state.waiting.push((kind.clone(), input, sender));
        loop {
            match receiver.try_recv() {
                Err(TryRecvError::Empty) if state.is_running => {
                    state = self
                        .batch_ended
                        .wait(state)
                        .unwrap_or_else(PoisonError::into_inner);
                }
                Err(TryRecvError::Empty) => break,
                answer => return answer.ok(),
            }
        }

        state.is_running = true;
        let _turn = Turn(self);
        let batch = state.waiting.extract_if(.., |job| job.0 == kind);
        let (inputs, senders): (Vec<_>, Vec<_>) = batch.map(|job| (job.1, job.2)).unzip();
        drop(state);
        for (sender, output) in senders.into_iter().zip(run(&kind, &inputs)) {
            // Every receiver waits until the turn ends.
            let _ = sender.send(output);
        }
        receiver.try_recv().ok()
    }
}

impl<Kind, Input, Output> Queue<Kind, Input, Output> {
    fn state(&self) -> MutexGuard<'_, State<Kind, Input, Output>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Wakes the waiting threads when a batch ends, even by a panic.
struct Turn<'a, Kind, Input, Output>(&'a Queue<Kind, Input, Output>);

impl<Kind, Input, Output> Drop for Turn<'_, Kind, Input, Output> {
    fn drop(&mut self) {
        self.0.state().is_running = false;
        self.0.batch_ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    /// An input, and the size of its batch.
    type Answer = (u8, usize);

    /// Submits 1 to 4, with their parity as the kind, while a first batch runs.
    fn behind_a_batch(run: fn(&u8, &[u8]) -> Vec<Answer>) -> Vec<Option<Answer>> {
        let queue = &Queue::default();
        thread::scope(|scope| {
            let mut threads = Vec::new();
            queue.submit(9, 0, |_, _| {
                threads.extend((1..=4).map(|n| scope.spawn(move || queue.submit(n % 2, n, run))));
                while queue.state().waiting.len() < 4 {
                    thread::yield_now();
                }
                Vec::new()
            });
            threads
                .into_iter()
                .map(|thread| thread.join().ok().flatten())
                .collect()
        })
    }

    #[test]
    fn waiting_jobs_of_one_kind_share_a_batch() {
        let answers =
            behind_a_batch(|_, inputs| inputs.iter().map(|&n| (n, inputs.len())).collect());
        assert_eq!(answers, [1, 2, 3, 4].map(|n| Some((n, 2))));
    }

    #[test]
    fn a_panic_fails_its_batch_alone() {
        let answers = behind_a_batch(|&parity, inputs| {
            assert_eq!(parity, 0);
            inputs.iter().map(|&n| (n, 0)).collect()
        });
        assert_eq!(answers, [None, Some((2, 0)), None, Some((4, 0))]);
    }
}
