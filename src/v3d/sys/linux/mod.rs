//! The Linux side of the seam. No test can run it against a board, so it decides nothing.

mod cached;
mod cpu;
mod descriptor;
mod mapping;
#[cfg(test)]
mod tests;

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::libc;

use self::descriptor::Descriptor;
use super::bindings::{
    HEAP_ALLOCATE, HeapAllocation, VCSM_ALLOCATE, VCSM_IMPORT, VcsmAllocation, VcsmImport,
    vcio_property,
};
use super::{CachedMapping, Mapping, Node, System};
use crate::logging::note;

pub(super) struct Linux {
    start: Instant,
    barrier: fn(),
}

impl Linux {
    pub(super) fn new() -> Self {
        Self {
            start: Instant::now(),
            barrier: cpu::barrier(),
        }
    }
}

impl System for Linux {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        fs::read(path)
    }

    fn write(&self, path: &str, content: &[u8]) -> io::Result<()> {
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true);
        options.mode(0o600).custom_flags(libc::O_NOFOLLOW);
        options.open(path)?.write_all(content)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        fs::remove_file(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<String>> {
        fs::read_dir(path)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn read_link(&self, path: &str) -> io::Result<String> {
        Ok(fs::read_link(path)?.to_string_lossy().into_owned())
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Node>> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).custom_flags(libc::O_SYNC);
        Ok(Box::new(Descriptor::new(|| options.open(path))?))
    }

    fn pointer_bits(&self) -> u32 {
        usize::BITS
    }

    fn now(&self) -> Duration {
        self.start.elapsed()
    }

    fn sleep(&self, time: Duration) {
        thread::sleep(time);
    }

    fn barrier(&self) {
        (self.barrier)();
    }
}

impl Node for Descriptor {
    fn try_lock(&self) -> io::Result<bool> {
        is_locked(File::try_lock(self))
    }

    fn try_lock_shared(&self) -> io::Result<bool> {
        is_locked(File::try_lock_shared(self))
    }

    fn unlock(&self) -> io::Result<()> {
        File::unlock(self)
    }

    fn property(&self, message: &mut [u32]) -> io::Result<()> {
        assert_eq!(message[0] as usize, size_of_val(message));
        let request = vcio_property(usize::BITS);
        // SAFETY: the kernel reads and writes as many bytes as the first word says, which is the
        // slice's size.
        Errno::result(unsafe {
            libc::ioctl(self.as_raw_fd(), request as _, message.as_mut_ptr())
        })?;
        Ok(())
    }

    fn allocate(&self, request: &mut VcsmAllocation) -> io::Result<Box<dyn Node>> {
        request.descriptor = -1;
        // SAFETY: these are the ioctl's structure and field.
        unsafe { self.create(VCSM_ALLOCATE, request, |reply| reply.descriptor) }
    }

    fn map(&self, offset: u64, len: usize) -> io::Result<Box<dyn Mapping>> {
        Ok(Box::new(mapping::DeviceMemory::new(self, offset, len)?))
    }

    fn allocate_from_heap(&self, request: &mut HeapAllocation) -> io::Result<Box<dyn Node>> {
        // SAFETY: these are the ioctl's structure and field.
        unsafe { self.create(HEAP_ALLOCATE, request, |reply| reply.descriptor) }
    }

    fn import(&self, request: &mut VcsmImport) -> io::Result<Box<dyn Node>> {
        request.descriptor = -1;
        // SAFETY: these are the ioctl's structure and field.
        unsafe { self.create(VCSM_IMPORT, request, |reply| reply.descriptor) }
    }

    fn descriptor(&self) -> i32 {
        self.as_raw_fd()
    }

    fn map_cached(self: Box<Self>, len: usize) -> io::Result<Box<dyn CachedMapping>> {
        Ok(Box::new(cached::CachedPages::new(*self, len)?))
    }

    unsafe fn drm(&self, number: u32, argument: &mut [u32], _: &[&[u8]]) -> io::Result<()> {
        // SAFETY: the caller has matched the argument and its pointees to the number.
        Errno::result(unsafe {
            libc::ioctl(self.as_raw_fd(), number as _, argument.as_mut_ptr())
        })?;
        Ok(())
    }
}

fn is_locked(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

impl Descriptor {
    /// Makes an ioctl that opens a descriptor.
    ///
    /// # Safety
    /// The ioctl must read and write one `T`, and put a new descriptor where `created` finds it.
    unsafe fn create<T>(
        &self,
        number: u32,
        request: &mut T,
        created: fn(&T) -> RawFd,
    ) -> io::Result<Box<dyn Node>> {
        let descriptor = Self::new(|| {
            // SAFETY: the caller has matched the structure to the number.
            Errno::result(unsafe {
                libc::ioctl(self.as_raw_fd(), number as _, &raw mut *request)
            })?;
            match created(request) {
                ..0 => Err(Errno::EBADF.into()),
                // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
                descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
            }
        })?;
        Ok(Box::new(descriptor))
    }
}

/// Calls `hook` when the process exits, or before this library is unloaded.
pub(crate) fn at_exit(hook: extern "C" fn()) {
    // SAFETY: the hook's code is still mapped when it is called. glibc ties `atexit` to the shared
    // object that calls it and runs the hook at `dlclose`, and musl never unloads a library.
    if unsafe { libc::atexit(hook) } != 0 {
        note!(
            Warn,
            "cannot register an exit hook; the next start will free the GPU's memory"
        );
    }
}
