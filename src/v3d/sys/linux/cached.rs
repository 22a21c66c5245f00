//! A heap's buffer, whose pages are ordinary memory to the ARM.

use std::io;
use std::os::fd::AsRawFd;

use memmap2::{Advice, MmapMut, MmapOptions};
use nix::errno::Errno;
use nix::libc;

use super::descriptor::Descriptor;
use crate::v3d::PAGE;
use crate::v3d::sys::CachedMapping;
use crate::v3d::sys::bindings::{BUFFER_SYNC, BufferSync};

pub(super) struct CachedPages {
    map: MmapMut,
    buffer: Descriptor,
}

impl CachedPages {
    pub(super) fn new(buffer: Descriptor, len: usize) -> io::Result<Self> {
        // SAFETY: no other process has the descriptor or the mapping, and a job writes the pages
        // only while it has the exclusive borrow of the `CachedBuffer` that owns this.
        let mut map = unsafe { MmapOptions::new().len(len).map_mut(&*buffer) }?;
        map.advise(Advice::DontFork)?;
        map.advise(Advice::DontDump)?;
        // The heap maps one page for each fault, and `MAP_POPULATE` skips such mappings.
        for page in map.chunks_mut(PAGE) {
            zeroize::Zeroize::zeroize(&mut page[0]);
        }
        Ok(Self { map, buffer })
    }
}

impl CachedMapping for CachedPages {
    fn bytes(&self) -> &[u8] {
        &self.map
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.map
    }

    fn sync(&mut self, flags: u32) -> io::Result<()> {
        let request = BufferSync {
            flags: flags.into(),
        };
        // SAFETY: the kernel reads one `BufferSync`, whose size is in the number.
        Errno::result(unsafe {
            libc::ioctl(
                self.buffer.as_raw_fd(),
                BUFFER_SYNC as _,
                &raw const request,
            )
        })?;
        Ok(())
    }
}
