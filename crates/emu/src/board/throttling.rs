//! The firmware's throttling bits, and the latches that Linux keeps clearing.

use std::time::Duration;

/// How often the `raspberrypi-hwmon` driver clears the latches.
const POLL_SECONDS: u64 = 2;

#[derive(Default)]
pub(super) struct Throttling {
    present: u32,
    latched: u32,
    /// How many polls have been accounted for.
    polls: u64,
}

impl Throttling {
    pub(super) fn set(&mut self, now: Duration, bits: u32) {
        self.catch_up(now);
        self.present = bits & 0xF;
        self.latched |= self.present;
    }

    /// The answer to the tag, whose argument names the latches to clear.
    pub(super) fn read(&mut self, now: Duration, clear: u32) -> u32 {
        self.catch_up(now);
        let answer = self.latched << 16 | self.present;
        self.latched = self.latched & !clear | self.present;
        answer
    }

    fn catch_up(&mut self, now: Duration) {
        let polls = now.as_secs() / POLL_SECONDS;
        if polls != self.polls {
            (self.polls, self.latched) = (polls, self.present);
        }
    }
}
