//! Faults that tests can inject.

use std::io::ErrorKind;

use crate::BitFlip;

/// Something that goes wrong once. Unless it says otherwise, its occasions are the jobs that are
/// not self-tests. `EarlyCompletion`, `StaleUniforms` and `PowerLoss` do nothing to a job on the
/// render node.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Fault {
    /// The job never ends. On the render node, Linux resets it before its first tile.
    Hang,
    /// The job does its work two seconds late.
    Late,
    /// The end of the job is signalled at once, and its work done 20 ms later.
    EarlyCompletion,
    /// The caches keep what the previous job left in them, its uniforms included.
    StaleUniforms,
    /// Somebody switches the GPU off before the job, so that its registers read `0xDEADBEEF`.
    PowerLoss,
    /// The same, just after the job has started.
    PowerLossDuringJob,
    /// The process is killed just after the job has started. A direct job takes the other
    /// processes with it.
    Kill,
    /// A bit flips during the job.
    BitFlip(BitFlip),
    /// A system call fails. Its occasions are all calls that can.
    CallFails(ErrorKind),
    /// An ioctl fails. With `TimedOut`, a job that it launches runs all the same.
    IoctlFails(ErrorKind),
    /// The firmware skips a tag as unknown. Its occasions are all tags.
    TagSkipped,
    /// The firmware does not carry out a tag, and answers that it failed.
    TagRefused,
    /// The launching thread panics at its first sleep, or else barrier, after the job has started.
    Panic,
    /// A sync succeeds but moves no data. Its occasions are those that clean or invalidate.
    SyncLost,
    /// Linux resets the GPU, which ends a job on the render node without an error. A direct job
    /// loses its power.
    Reset {
        /// How many tiles the job has stored by then. The last is never among them.
        tiles: usize,
    },
    /// The process is killed as it makes a system call. Its occasions are all calls that can fail.
    KillAtCall,
}

/// When a fault can strike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Occasion {
    Job,
    SelfTest,
    Call,
    Ioctl,
    Tag,
    Sync,
}

struct Pending {
    fault: Fault,
    occasion: Occasion,
    spared: usize,
}

#[derive(Default)]
pub(super) struct Faults(Vec<Pending>);

impl Faults {
    pub(super) fn add(&mut self, fault: Fault, spared: usize, in_self_test: bool) {
        let occasion = match fault {
            Fault::CallFails(_) | Fault::KillAtCall => Occasion::Call,
            Fault::IoctlFails(_) => Occasion::Ioctl,
            Fault::TagSkipped | Fault::TagRefused => Occasion::Tag,
            Fault::SyncLost => Occasion::Sync,
            _ if in_self_test => Occasion::SelfTest,
            _ => Occasion::Job,
        };
        self.0.push(Pending {
            fault,
            occasion,
            spared,
        });
    }

    pub(super) fn clear(&mut self) -> usize {
        self.0.drain(..).count()
    }

    /// Counts an occasion, and returns the fault that strikes at it.
    pub(super) fn strike(&mut self, occasion: Occasion) -> Option<Fault> {
        let due = self
            .0
            .iter()
            .position(|p| p.occasion == occasion && p.spared == 0);
        for pending in self
            .0
            .iter_mut()
            .filter(|pending| pending.occasion == occasion)
        {
            pending.spared = pending.spared.saturating_sub(1);
        }
        due.map(|index| self.0.remove(index).fault)
    }
}
