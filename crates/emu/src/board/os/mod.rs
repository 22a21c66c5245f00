//! The system calls that a driver makes on an emulated board.
//!
//! After a process has been killed, its calls fail or do nothing.

mod cached;

use std::io::{self, ErrorKind};
use std::sync::MutexGuard;
use std::time::Duration;

pub use self::cached::CachedMapping;
use super::drm::Lock;
use super::machine::{Machine, Object, killed, this_thread};
use super::{Activity, Board};

/// What it costs to read a register or the clock, so that a polling loop gets somewhere.
const POLL_TIME: Duration = Duration::from_micros(1);

/// A process on the board.
#[derive(Clone, Debug)]
pub struct Process {
    board: Board,
    id: u32,
}

impl Process {
    pub(super) fn start(board: &Board) -> Self {
        let mut machine = board.machine();
        let id = machine.new_id();
        machine.processes.insert(id);
        machine.users.extend(board.drops_root.then_some(id));
        Self {
            board: board.clone(),
            id,
        }
    }

    /// The machine, if this process is alive.
    fn enter(&self) -> Option<MutexGuard<'_, Machine>> {
        let mut machine = self.board.machine();
        machine.processes.contains(&self.id).then(|| {
            machine.caller = self.id;
            machine
        })
    }

    /// The machine, for a call that can fail.
    fn call(&self) -> io::Result<MutexGuard<'_, Machine>> {
        let mut machine = self.enter().ok_or_else(killed)?;
        machine.begin_call()?;
        Ok(machine)
    }

    /// The machine, unless an injected panic strikes this thread.
    fn unless_doomed(&self) -> MutexGuard<'_, Machine> {
        let mut machine = self.board.machine();
        let doomed = machine
            .jobs
            .doomed
            .take_if(|thread| *thread == this_thread());
        assert!(doomed.is_none(), "an injected panic");
        machine
    }

    /// Reads a whole file.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.call()?.read_file(path)
    }

    /// Replaces a file's content.
    pub fn write(&self, path: &str, content: &[u8]) -> io::Result<()> {
        self.call()?.write_file(path, content)
    }

    /// Removes a file.
    pub fn remove(&self, path: &str) -> io::Result<()> {
        self.call()?.remove_file(path)
    }

    /// The names in a folder.
    pub fn list(&self, path: &str) -> io::Result<Vec<String>> {
        self.call()?.list_folder(path)
    }

    /// The target of a symbolic link.
    pub fn read_link(&self, path: &str) -> io::Result<String> {
        self.call()?.read_link(path)
    }

    /// Opens a device node.
    pub fn open(&self, path: &str) -> io::Result<File> {
        let id = self.call()?.open_node(path)?;
        self.adopt(id)
    }

    /// Takes charge of a descriptor that an ioctl returned.
    pub fn adopt(&self, descriptor: u32) -> io::Result<File> {
        let object = self.board.machine().objects.get(&descriptor).copied();
        let object = object.ok_or(ErrorKind::InvalidInput)?;
        Ok(File(Handle {
            process: self.clone(),
            id: descriptor,
            object,
        }))
    }

    /// The width of this process's pointers.
    pub fn pointer_bits(&self) -> u32 {
        self.board.machine().pointer_bits
    }

    /// Reads the virtual clock.
    pub fn now(&self) -> Duration {
        self.board.wait(POLL_TIME);
        self.board.elapsed()
    }

    /// Lets virtual time pass.
    pub fn sleep(&self, time: Duration) {
        let mut machine = self.unless_doomed();
        if let Some(traffic) = &mut machine.traffic {
            traffic.count(|traffic| traffic.sleeps += 1);
        }
        machine.asleep += time;
        machine.pass(time);
    }

    /// A memory barrier. A thread needs one between writing memory and launching, and between
    /// seeing a job end and reading memory.
    pub fn barrier(&self) {
        let mut machine = self.unless_doomed();
        machine.writers.remove(&this_thread());
        machine.witness.take_if(|thread| *thread == this_thread());
    }

    /// Says that a job is about to be launched, which is when injected faults pick their target.
    pub fn announce_job(&self, is_self_test: bool) {
        if let Some(mut machine) = self.enter() {
            machine.announce_job(is_self_test);
        }
    }

    /// Says what this thread does from now on with the batch in the buffer at an address. That only
    /// divides the [`Traffic`](super::Traffic) into steps.
    pub fn announce_activity(&self, activity: Activity, buffer: u32) {
        if let Some(traffic) = self.enter().as_mut().and_then(|m| m.traffic.as_mut()) {
            traffic.announce(activity, buffer);
        }
    }

    /// How long the last job took by the timing model, its launch included.
    pub fn last_job_time(&self) -> Duration {
        self.board.machine().jobs.last_time
    }

    /// The first rule that this process or one of its jobs broke.
    pub fn violation(&self) -> Option<String> {
        self.board.machine().violations.get(&self.id).cloned()
    }
}

/// A descriptor or a mapping, which is closed on drop.
#[derive(Debug)]
struct Handle {
    process: Process,
    id: u32,
    object: Object,
}

impl Drop for Handle {
    fn drop(&mut self) {
        if let Some(mut machine) = self.process.enter() {
            machine.close_object(self.id);
        }
    }
}

/// An open device node or dma-buf.
#[derive(Debug)]
pub struct File(Handle);

impl File {
    /// The process that has it open.
    pub fn process(&self) -> &Process {
        &self.0.process
    }

    /// Its number, for an ioctl that takes one.
    pub fn descriptor(&self) -> u32 {
        self.0.id
    }

    /// An exclusive `flock` that does not wait; false if somebody else has it.
    pub fn try_lock(&self) -> io::Result<bool> {
        let mut machine = self.process().call()?;
        match self.0.object {
            Object::Mailbox => Ok(*machine.lock.get_or_insert(self.0.id) == self.0.id),
            Object::RenderNode(client) => Ok(machine.drm.set_lock(client, Some(Lock::Exclusive))),
            _ => Err(ErrorKind::Unsupported.into()),
        }
    }

    /// A shared `flock` on the render node; false if somebody else has an exclusive one.
    pub fn try_lock_shared(&self) -> io::Result<bool> {
        let mut machine = self.process().call()?;
        match self.0.object {
            Object::RenderNode(client) => Ok(machine.drm.set_lock(client, Some(Lock::Shared))),
            _ => Err(ErrorKind::Unsupported.into()),
        }
    }

    /// Gives either lock up.
    pub fn unlock(&self) -> io::Result<()> {
        let mut machine = self.process().call()?;
        machine.lock.take_if(|holder| *holder == self.0.id);
        if let Object::RenderNode(client) = self.0.object {
            machine.drm.set_lock(client, None);
        }
        Ok(())
    }

    /// An ioctl whose argument points at these words.
    pub fn ioctl(&self, request: u32, argument: &mut [u32]) -> io::Result<()> {
        self.ioctl_with(request, argument, &[])
    }

    /// An ioctl whose argument holds pointers: the real addresses of bytes in `memory`.
    pub fn ioctl_with(
        &self,
        request: u32,
        argument: &mut [u32],
        memory: &[&[u8]],
    ) -> io::Result<()> {
        self.process()
            .call()?
            .ioctl(self.0.object, request, argument, memory)
    }

    /// Maps a part of the file. The mapping outlives the descriptor.
    pub fn map(&self, offset: u64, len: usize) -> io::Result<Mapping> {
        let mut machine = self.process().call()?;
        let object = machine.map(self.0.object, offset, len)?;
        let id = machine.open_object(object);
        Ok(Mapping {
            handle: Handle {
                process: self.process().clone(),
                id,
                object,
            },
            len,
        })
    }
}

/// Mapped memory or registers. Offsets are in bytes.
#[derive(Debug)]
pub struct Mapping {
    handle: Handle,
    len: usize,
}

impl Mapping {
    /// Reads words. Registers must be read one at a time.
    ///
    /// # Panics
    /// Where a board would raise a signal: on an unaligned access, or one outside the mapping.
    pub fn load(&self, offset: usize, words: &mut [u32]) {
        let Some(mut machine) = self.access(offset, words.len()) else {
            return;
        };
        match (self.handle.object, words) {
            (Object::MappedMemory(start), words) => machine.load(start + offset as u32, words),
            (_, [word]) => {
                machine.pass(POLL_TIME);
                *word = machine.read_register(offset);
            }
            _ => drop(machine.violate("a burst read of registers")),
        }
    }

    /// Writes words. Registers must be written one at a time.
    ///
    /// # Panics
    /// As [`Mapping::load`] does.
    pub fn store(&self, offset: usize, words: &[u32]) {
        let Some(mut machine) = self.access(offset, words.len()) else {
            return;
        };
        match (self.handle.object, words) {
            (Object::MappedMemory(start), _) => machine.store(start + offset as u32, words),
            (_, &[word]) => machine.write_register(offset, word),
            _ => drop(machine.violate("a burst write to registers")),
        }
    }

    /// The machine, unless the access does nothing.
    fn access(&self, offset: usize, words: usize) -> Option<MutexGuard<'_, Machine>> {
        assert!(
            offset.is_multiple_of(4),
            "SIGBUS: an unaligned access to device memory"
        );
        assert!(
            offset <= self.len && words <= (self.len - offset) / 4,
            "SIGSEGV: outside the mapping"
        );
        self.handle.process.enter().filter(|_| words > 0)
    }
}
