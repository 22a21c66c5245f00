//! The emulator's side of the seam.

use std::io;
use std::mem::offset_of;
use std::time::Duration;

use vc4_emu::os;

use super::bindings::{VCSM_ALLOCATE, VcsmAllocation, vcio_property};
use super::{Mapping, Node, System};

impl System for os::Process {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.read(path)
    }

    fn write(&self, path: &str, content: &[u8]) -> io::Result<()> {
        self.write(path, content)
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        self.remove(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<String>> {
        self.list(path)
    }

    fn read_link(&self, path: &str) -> io::Result<String> {
        self.read_link(path)
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn Node>> {
        Ok(Box::new(self.open(path)?))
    }

    fn pointer_bits(&self) -> u32 {
        self.pointer_bits()
    }

    fn now(&self) -> Duration {
        self.now()
    }

    fn sleep(&self, time: Duration) {
        self.sleep(time);
    }

    fn barrier(&self) {
        self.barrier();
    }

    fn announce_job(&self, is_self_test: bool) {
        self.announce_job(is_self_test);
    }

    fn modelled_job_time(&self) -> Option<Duration> {
        Some(self.last_job_time())
    }

    fn objection(&self) -> Option<String> {
        self.violation()
    }
}

impl Node for os::File {
    fn try_lock(&self) -> io::Result<bool> {
        self.try_lock()
    }

    fn unlock(&self) -> io::Result<()> {
        self.unlock()
    }

    fn property(&self, message: &mut [u32]) -> io::Result<()> {
        self.ioctl(vcio_property(self.process().pointer_bits()), message)
    }

    fn allocate(&self, request: &mut VcsmAllocation) -> io::Result<Box<dyn Node>> {
        // The board knows the kernel's layout by itself, so these offsets put ours to the test.
        const ADDRESS: usize = offset_of!(VcsmAllocation, bus_address) / 4;
        let mut words = [0; size_of::<VcsmAllocation>() / 4];
        words[offset_of!(VcsmAllocation, size) / 4] = request.size;
        words[offset_of!(VcsmAllocation, count) / 4] = request.count;
        self.ioctl(VCSM_ALLOCATE, &mut words)?;
        request.bus_address = u64::from(words[ADDRESS]) | u64::from(words[ADDRESS + 1]) << 32;
        let descriptor = words[offset_of!(VcsmAllocation, descriptor) / 4];
        Ok(Box::new(self.process().adopt(descriptor)?))
    }

    fn map(&self, offset: u64, len: usize) -> io::Result<Box<dyn Mapping>> {
        Ok(Box::new(self.map(offset, len)?))
    }
}

impl Mapping for os::Mapping {
    fn load(&self, offset: usize, words: &mut [u32]) {
        self.load(offset, words);
    }

    fn store(&self, offset: usize, words: &[u32]) {
        self.store(offset, words);
    }
}
