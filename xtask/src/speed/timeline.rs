//! Plays a call's steps on two clocks: the host's and the GPU's.

use std::collections::VecDeque;

/// In seconds.
#[derive(Clone, Copy)]
pub(super) enum Event {
    /// The host works.
    Work(f64),
    /// A batch is ready. Its launches take `running`, of which a core is busy for `busy`.
    Submit { running: f64, busy: f64 },
    /// The host needs the results of the oldest batch.
    Await,
}

/// In seconds.
pub(super) struct Time {
    pub(super) wall: f64,
    /// For how long cores are busy, summed over the threads.
    pub(super) cpu: f64,
    /// For how long the GPU waits before its first launch, and after its last.
    pub(super) head: f64,
    pub(super) tail: f64,
}

/// `hand_over` is what it costs to wake the worker or the caller, if a worker launches.
pub(super) fn play(events: &[Event], cores: u32, hand_over: Option<f64>) -> Time {
    let wake = hand_over.unwrap_or(0.0);
    let (mut host, mut gpu, mut cpu) = (0.0, 0.0, 0.0);
    let (mut first_start, mut under_way) = (None, VecDeque::new());
    for &event in events {
        let work = match event {
            Event::Work(seconds) => seconds,
            Event::Submit { running, busy } => {
                // An idle worker is woken, starts the GPU, and wakes the caller.
                let is_idle = gpu <= host;
                let start = if is_idle { host + wake } else { gpu };
                first_start.get_or_insert(start);
                gpu = start + running;
                cpu += busy;
                under_way.push_back((gpu, busy));
                if is_idle { 2.0 * wake } else { 0.0 }
            }
            Event::Await => {
                let (end, busy) = under_way.pop_front().expect("a batch is under way");
                // A lone core has also run the worker by now.
                host = f64::max(end, host + if cores == 1 { busy } else { 0.0 });
                wake
            }
        };
        host += work;
        cpu += work;
    }
    Time {
        wall: host,
        cpu,
        head: first_start.unwrap_or(0.0),
        tail: host - gpu,
    }
}

#[cfg(test)]
mod tests {
    use super::Event::{self, *};
    use super::play;

    /// Three batches through two stages.
    fn pipeline(fill: f64, running: f64, drain: f64) -> Vec<Event> {
        let fill = [Work(fill), Submit { running, busy: 1.0 }];
        let drain = [Await, Work(drain)];
        [fill, fill, drain, fill, drain, drain].concat()
    }

    #[test]
    fn a_lone_batch_overlaps_nothing() {
        let (running, busy) = (8.0, 3.0);
        let time = play(
            &[Work(1.0), Submit { running, busy }, Await, Work(2.0)],
            1,
            None,
        );
        assert_eq!(
            [time.wall, time.cpu, time.head, time.tail],
            [11.0, 6.0, 1.0, 2.0]
        );
    }

    #[test]
    fn a_quick_host_adds_only_the_first_fill_the_last_drain_and_two_hand_overs() {
        let events = pipeline(1.0, 10.0, 2.0);
        assert_eq!(play(&events, 4, None).wall, 33.0);
        let time = play(&events, 4, Some(0.5));
        assert_eq!([time.wall, time.cpu], [34.0, 14.5]);
    }

    #[test]
    fn a_slow_host_sets_the_pace_and_one_core_also_polls() {
        let events = pipeline(10.0, 2.0, 20.0);
        assert_eq!(play(&events, 4, None).wall, 90.0);
        assert_eq!(play(&events, 1, None).wall, 93.0);
        assert_eq!(play(&events, 1, Some(1.0)).wall, 102.0);
    }
}
