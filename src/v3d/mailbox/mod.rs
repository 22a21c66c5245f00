//! Requests to the firmware, through `/dev/vcio`. The tags are those of `raspberrypi-firmware.h`
//! in raspberrypi/linux.

mod message;
#[cfg(test)]
mod tests;

use std::io::ErrorKind;
use std::ops::Range;
use std::time::Duration;

use super::sys::{Node, retrying};
use super::{BusAddress, Error, PAGE, Result};
use message::Flaw;

/// A property tag, and what it asks for in the words of an error message.
#[derive(Clone, Copy)]
struct Tag(u32, &'static str);

const FIRMWARE_TIME: Tag = Tag(0x0000_0001, "report its version");
const REVISION: Tag = Tag(0x0001_0002, "report the board revision");
const MEMORY: Tag = Tag(0x0001_0006, "report its memory");
const CLOCK: Tag = Tag(0x0003_0002, "report the GPU's clock");
const MAX_CLOCK: Tag = Tag(0x0003_0004, "report the GPU's highest clock");
const TEMPERATURE: Tag = Tag(0x0003_0006, "report the temperature");
const ALLOCATE: Tag = Tag(0x0003_000C, "allocate memory");
const LOCK: Tag = Tag(0x0003_000D, "lock memory");
const UNLOCK: Tag = Tag(0x0003_000E, "unlock memory");
const RELEASE: Tag = Tag(0x0003_000F, "release memory");
const EXECUTE: Tag = Tag(0x0003_0011, "run a job");
const ENABLE: Tag = Tag(0x0003_0012, "switch the GPU's power");
const THROTTLING: Tag = Tag(0x0003_0046, "report throttling");
const MEASURED_CLOCK: Tag = Tag(0x0003_0047, "measure the GPU's clock");

const V3D_CLOCK: u32 = 5;

/// The firmware's numbers of the clocks beside the GPU's.
pub(super) enum Clock {
    Arm = 3,
    Core = 4,
}

impl Tag {
    fn error(self, problem: &'static str) -> Error {
        Error::Firmware {
            request: self.1,
            problem,
        }
    }
}

/// The firmware's name for a block of its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Handle(pub(super) u32);

/// What became of a job that the firmware was asked to run.
pub(super) enum Execution {
    Signalled,
    /// The QPUs are not stopped by this.
    TimedOut,
    NotStarted(Error),
}

/// What the firmware says to a request to switch the GPU's power.
#[derive(PartialEq, Eq)]
pub(super) enum Switching {
    Done,
    /// VC4CL reads this answer as "already so", and GPU_FFT as a refusal.
    Doubtful,
}

pub(super) fn power_refused() -> Error {
    ENABLE.error("refused")
}

pub(super) struct Mailbox(pub(super) Box<dyn Node>);

impl Mailbox {
    fn exchange<const N: usize>(
        &self,
        tag: Tag,
        arguments: &[u32],
    ) -> Result<std::result::Result<[u32; N], Flaw>> {
        let mut words = message::request(tag.0, arguments, N);
        // The kernel waits for the firmware uninterruptibly, so a retry repeats nothing.
        retrying(|| self.0.property(&mut words))
            .map_err(|error| Error::during(format!("ask the firmware to {}", tag.1))(error))?;
        Ok(message::reply(tag.0, &words))
    }

    fn call<const N: usize>(&self, tag: Tag, arguments: &[u32]) -> Result<[u32; N]> {
        self.exchange(tag, arguments)?.map_err(|flaw| match flaw {
            Flaw::Skipped => tag.error("skipped"),
            Flaw::Garbled => tag.error("garbled"),
        })
    }

    /// For tags that answer 0 when they succeed.
    fn command(&self, tag: Tag, argument: u32) -> Result<()> {
        match self.call(tag, &[argument])? {
            [0] => Ok(()),
            _ => Err(tag.error("refused")),
        }
    }

    /// For tags that answer with an identifier and a value.
    fn query(&self, tag: Tag, identifier: u32) -> Result<u32> {
        self.call(tag, &[identifier]).map(|[_, value]| value)
    }

    pub(super) fn firmware_time(&self) -> Result<u32> {
        self.call(FIRMWARE_TIME, &[]).map(|[seconds]| seconds)
    }

    pub(super) fn revision(&self) -> Result<u32> {
        self.call(REVISION, &[]).map(|[code]| code)
    }

    /// The physical addresses of the firmware's memory.
    pub(super) fn memory(&self) -> Result<Range<u64>> {
        let [base, size] = self.call(MEMORY, &[])?.map(u64::from);
        Ok(base..base + size)
    }

    pub(super) fn clock_hz(&self) -> Result<u32> {
        self.query(CLOCK, V3D_CLOCK)
    }

    pub(super) fn other_clock_hz(&self, clock: Clock) -> Result<u32> {
        self.query(CLOCK, clock as u32)
    }

    pub(super) fn max_clock_hz(&self) -> Result<u32> {
        self.query(MAX_CLOCK, V3D_CLOCK)
    }

    /// Counts pulses for a millisecond. Gives 0 while the GPU is idle, and at times under load.
    pub(super) fn measure_clock_hz(&self) -> Result<u32> {
        self.query(MEASURED_CLOCK, V3D_CLOCK)
    }

    pub(super) fn millidegrees(&self) -> Result<u32> {
        self.query(TEMPERATURE, 0)
    }

    /// Asks with 0, which leaves the latched bits as they are.
    pub(super) fn throttling(&self) -> Result<u32> {
        self.call(THROTTLING, &[0]).map(|[bits]| bits)
    }

    /// `None` if the firmware has no room.
    pub(super) fn allocate(&self, len: u32, flags: u32) -> Result<Option<Handle>> {
        let [handle] = self.call(ALLOCATE, &[len, PAGE as u32, flags])?;
        Ok((handle != 0).then_some(Handle(handle)))
    }

    pub(super) fn lock(&self, handle: Handle) -> Result<BusAddress> {
        match self.call(LOCK, &[handle.0])? {
            [0] => Err(LOCK.error("refused")),
            [address] => Ok(BusAddress(address)),
        }
    }

    pub(super) fn unlock(&self, handle: Handle) -> Result<()> {
        self.command(UNLOCK, handle.0)
    }

    pub(super) fn release(&self, handle: Handle) -> Result<()> {
        self.command(RELEASE, handle.0)
    }

    pub(super) fn set_power(&self, on: bool) -> Result<Switching> {
        match self.call(ENABLE, &[on.into()])? {
            [0] => Ok(Switching::Done),
            [0x8000_0000] => Ok(Switching::Doubtful),
            _ => Err(power_refused()),
        }
    }

    /// Runs the programs whose `(uniforms, code)` pairs are at `list`, until one of them raises
    /// the host interrupt. After an error nobody knows whether they were started.
    pub(super) fn execute(
        &self,
        count: usize,
        list: BusAddress,
        timeout: Duration,
    ) -> Result<Execution> {
        const FLUSH_CACHES: u32 = 0;
        let arguments = [
            count as u32,
            list.get(),
            FLUSH_CACHES,
            timeout.as_millis() as u32,
        ];
        let reply = match self.exchange(EXECUTE, &arguments) {
            // Linux allocates its two copies of a message before it sends it, and nothing after.
            Err(
                error @ Error::System {
                    kind: ErrorKind::OutOfMemory,
                    ..
                },
            ) => {
                return Ok(Execution::NotStarted(error));
            }
            reply => reply?,
        };
        match reply {
            Ok([0]) => Ok(Execution::Signalled),
            Ok(_) => Ok(Execution::TimedOut),
            Err(Flaw::Skipped) => Ok(Execution::NotStarted(EXECUTE.error("skipped"))),
            Err(Flaw::Garbled) => Err(EXECUTE.error("garbled")),
        }
    }
}
