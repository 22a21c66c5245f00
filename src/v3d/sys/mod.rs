//! The seam between the driver and the operating system. Everything above it is the same code on
//! a board and on the emulator.

#[cfg_attr(not(any(target_os = "linux", feature = "emulator")), allow(dead_code))]
pub(super) mod bindings;
#[cfg(feature = "emulator")]
pub(super) mod emulated;
#[cfg(target_os = "linux")]
mod linux;

use std::io;
use std::ops::Range;
use std::time::Duration;

use bindings::{HeapAllocation, VcsmAllocation, VcsmImport};

/// What a thread is doing with the batch in a buffer.
#[derive(Clone, Copy)]
pub(crate) enum Activity {
    Fill,
    Launch,
    Drain,
    Other,
}

/// Files, time and the ordering of memory accesses.
pub(super) trait System: Send + Sync {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    /// Replaces a file's content. A new file is private to this user.
    fn write(&self, path: &str, content: &[u8]) -> io::Result<()>;
    fn remove(&self, path: &str) -> io::Result<()>;
    /// The names in a folder.
    fn list(&self, path: &str) -> io::Result<Vec<String>>;
    fn read_link(&self, path: &str) -> io::Result<String>;
    /// Opens a device node for synchronous reading and writing. No forked child keeps a node.
    fn open(&self, path: &str) -> io::Result<Box<dyn Node>>;
    /// The width of a pointer in this process.
    fn pointer_bits(&self) -> u32;

    /// Monotonic time since some fixed moment.
    fn now(&self) -> Duration;
    fn sleep(&self, time: Duration);
    /// Completes this thread's accesses to mappings before it makes any other.
    fn barrier(&self);

    /// Lets an emulator leave self-tests out of its records.
    fn announce_job(&self, _is_self_test: bool) {}
    /// Lets an emulator divide the host's work into steps, for the model of whole calls.
    fn announce_activity(&self, _activity: Activity, _buffer: u32) {}
    /// How long the last job took by an emulator's timing model.
    fn modelled_job_time(&self) -> Option<Duration> {
        None
    }
    /// The first rule that an emulator saw this process break.
    fn objection(&self) -> Option<String> {
        None
    }

    /// A text file, without the NUL or newline that ends it.
    fn read_text(&self, path: &str) -> io::Result<String> {
        let bytes = self.read(path)?;
        Ok(String::from_utf8_lossy(&bytes)
            .trim_end_matches(['\0', '\n'])
            .to_owned())
    }
}

/// An open device node.
pub(super) trait Node: Send + Sync {
    /// Takes an exclusive `flock`; false if somebody else has it.
    fn try_lock(&self) -> io::Result<bool>;
    /// Takes a shared one; false if somebody has an exclusive one.
    fn try_lock_shared(&self) -> io::Result<bool>;
    fn unlock(&self) -> io::Result<()>;
    /// The property ioctl of `/dev/vcio`. The first word is the message's size in bytes.
    fn property(&self, message: &mut [u32]) -> io::Result<()>;
    /// The allocation ioctl of `/dev/vcsm-cma`. Returns the new dma-buf.
    fn allocate(&self, request: &mut VcsmAllocation) -> io::Result<Box<dyn Node>>;
    /// Maps whole pages, shared, and hidden from children and core dumps.
    fn map(&self, offset: u64, len: usize) -> io::Result<Box<dyn Mapping>>;

    /// The allocation ioctl of a dma-heap. Returns the new dma-buf.
    fn allocate_from_heap(&self, request: &mut HeapAllocation) -> io::Result<Box<dyn Node>>;
    /// The import ioctl of `/dev/vcsm-cma`. Returns the descriptor that keeps the import.
    fn import(&self, request: &mut VcsmImport) -> io::Result<Box<dyn Node>>;
    fn descriptor(&self) -> i32;
    /// Like `map`, for the whole of a heap's dma-buf. Every page has been written on return.
    fn map_cached(self: Box<Self>, len: usize) -> io::Result<Box<dyn CachedMapping>>;

    /// An ioctl of a DRM render node.
    ///
    /// # Safety
    /// It must read and write no more of `argument` than there is. Its pointers may lead only
    /// into `pointees`, which it must not write.
    unsafe fn drm(&self, number: u32, argument: &mut [u32], pointees: &[&[u8]]) -> io::Result<()>;
}

/// A heap's dma-buf, mapped as ordinary memory. An access out of bounds panics.
pub(super) trait CachedMapping: Send + Sync {
    fn bytes(&self) -> &[u8];
    fn bytes_mut(&mut self) -> &mut [u8];
    /// The dma-buf's sync ioctl.
    fn sync(&mut self, flags: u32) -> io::Result<()>;

    // An emulator tells these three from a loan of the bytes, to count them.
    fn load(&self, offset: usize, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self.bytes()[offset..][..bytes.len()]);
    }
    fn store(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
    }
    /// No compiler drops these stores, since a system call that may read the pages follows.
    fn zero(&mut self, range: Range<usize>) {
        self.bytes_mut()[range].fill(0);
    }
}

/// Mapped device memory or registers. A slice of one word moves in one 32-bit access.
///
/// Both methods panic if the byte offset is unaligned or the range is out of bounds.
pub(super) trait Mapping: Send + Sync {
    fn load(&self, offset: usize, words: &mut [u32]);
    fn store(&self, offset: usize, words: &[u32]);
}

/// Repeats a system call that a signal interrupted before it had any effect.
pub(super) fn retrying<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome,
        }
    }
}

/// Like `retrying`, for the calls of which Linux asks that `EAGAIN` be treated alike.
pub(super) fn insisting<T>(mut call: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retrying(|| match call() {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
            Err(io::ErrorKind::Interrupted.into())
        }
        outcome => outcome,
    })
}

/// The system that this process runs on.
#[cfg(target_os = "linux")]
pub(super) fn native() -> super::Result<Box<dyn System>> {
    Ok(Box::new(linux::Linux::new()))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn native() -> super::Result<Box<dyn System>> {
    let evidence = format!("the operating system is {}", std::env::consts::OS);
    Err(super::Error::NotRaspberryPi { evidence })
}

#[cfg(target_os = "linux")]
pub(crate) use linux::at_exit;

/// Without Linux there is no hardware to give back.
#[cfg(not(target_os = "linux"))]
pub(crate) fn at_exit(_hook: extern "C" fn()) {}
