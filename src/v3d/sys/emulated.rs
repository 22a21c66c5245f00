//! The emulator's side of the seam.

use std::io;
use std::mem::offset_of;
use std::ops::Range;
use std::time::Duration;

use vc4_emu::os;

use super::bindings::{
    BUFFER_SYNC, HEAP_ALLOCATE, HeapAllocation, VCSM_ALLOCATE, VCSM_IMPORT, VcsmAllocation,
    VcsmImport, vcio_property,
};
use super::{Activity, CachedMapping, Mapping, Node, System};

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

    fn announce_activity(&self, activity: Activity, buffer: u32) {
        match activity {
            Activity::Fill => announce_fill(self, buffer),
            Activity::Launch => announce_launch(self, buffer),
            Activity::Drain => announce_drain(self, buffer),
            Activity::Other => announce_other(self, buffer),
        }
    }

    fn modelled_job_time(&self) -> Option<Duration> {
        Some(self.last_job_time())
    }

    fn objection(&self) -> Option<String> {
        self.violation()
    }
}

/// xtask/workloads/count.c sees no arguments, so it needs a symbol for each activity.
macro_rules! announcers {
    ($($name:ident: $activity:ident),*) => {$(
        #[inline(never)]
        fn $name(process: &os::Process, buffer: u32) {
            process.announce_activity(vc4_emu::Activity::$activity, buffer);
        }
    )*};
}

announcers!(announce_fill: Fill, announce_launch: Launch, announce_drain: Drain, announce_other: Other);

/// Where a structure has a field, in words. The board knows the kernel's layouts by itself, so these
/// places put ours to the test.
macro_rules! word {
    ($structure:ty, $field:ident) => {
        offset_of!($structure, $field) / 4
    };
}

fn double_word(words: &[u32], at: usize) -> u64 {
    u64::from(words[at]) | u64::from(words[at + 1]) << 32
}

impl Node for os::File {
    fn try_lock(&self) -> io::Result<bool> {
        self.try_lock()
    }

    fn try_lock_shared(&self) -> io::Result<bool> {
        self.try_lock_shared()
    }

    fn unlock(&self) -> io::Result<()> {
        self.unlock()
    }

    fn property(&self, message: &mut [u32]) -> io::Result<()> {
        self.ioctl(vcio_property(self.process().pointer_bits()), message)
    }

    fn allocate(&self, request: &mut VcsmAllocation) -> io::Result<Box<dyn Node>> {
        let mut words = [0; size_of::<VcsmAllocation>() / 4];
        words[word!(VcsmAllocation, size)] = request.size;
        words[word!(VcsmAllocation, count)] = request.count;
        self.ioctl(VCSM_ALLOCATE, &mut words)?;
        request.bus_address = double_word(&words, word!(VcsmAllocation, bus_address));
        let descriptor = words[word!(VcsmAllocation, descriptor)];
        Ok(Box::new(self.process().adopt(descriptor)?))
    }

    fn map(&self, offset: u64, len: usize) -> io::Result<Box<dyn Mapping>> {
        Ok(Box::new(self.map(offset, len)?))
    }

    fn allocate_from_heap(&self, request: &mut HeapAllocation) -> io::Result<Box<dyn Node>> {
        let mut words = [0; size_of::<HeapAllocation>() / 4];
        words[word!(HeapAllocation, len)] = request.len as u32;
        words[word!(HeapAllocation, descriptor)] = request.descriptor as u32;
        words[word!(HeapAllocation, descriptor_flags)] = request.descriptor_flags;
        self.ioctl(HEAP_ALLOCATE, &mut words)?;
        let descriptor = words[word!(HeapAllocation, descriptor)];
        Ok(Box::new(self.process().adopt(descriptor)?))
    }

    fn import(&self, request: &mut VcsmImport) -> io::Result<Box<dyn Node>> {
        let mut words = [0; size_of::<VcsmImport>() / 4];
        words[word!(VcsmImport, source)] = request.source as u32;
        self.ioctl(VCSM_IMPORT, &mut words)?;
        request.size = words[word!(VcsmImport, size)];
        request.bus_address = double_word(&words, word!(VcsmImport, bus_address));
        let descriptor = words[word!(VcsmImport, descriptor)];
        Ok(Box::new(self.process().adopt(descriptor)?))
    }

    fn descriptor(&self) -> i32 {
        self.descriptor() as i32
    }

    fn map_cached(self: Box<Self>, len: usize) -> io::Result<Box<dyn CachedMapping>> {
        Ok(Box::new(self.into_cached_mapping(len)?))
    }

    unsafe fn drm(&self, number: u32, argument: &mut [u32], pointees: &[&[u8]]) -> io::Result<()> {
        self.ioctl_with(number, argument, pointees)
    }
}

impl CachedMapping for os::CachedMapping {
    fn bytes(&self) -> &[u8] {
        self.bytes()
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes_mut()
    }

    fn sync(&mut self, flags: u32) -> io::Result<()> {
        self.ioctl(BUFFER_SYNC, &[flags, 0])
    }

    fn load(&self, offset: usize, bytes: &mut [u8]) {
        self.load(offset, bytes);
    }

    fn store(&mut self, offset: usize, bytes: &[u8]) {
        self.store(offset, bytes);
    }

    fn zero(&mut self, range: Range<usize>) {
        self.zero(range);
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
