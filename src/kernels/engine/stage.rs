//! The GPU memory that holds one batch, and the launches that process it.

use std::collections::VecDeque;
use std::ops::Range;
use std::slice;

use bytemuck::{cast_slice, cast_slice_mut};
use zeroize::Zeroizing;

use super::cached::{CachedPool, Role};
use super::drm::{Drawing, Targets};
use super::{Address, Guest, Kernel, Path, QPUS, Uniform, Uniforms, exit};
use crate::error::Result;
use crate::process::Origin;
use crate::v3d::{self, Activity, BusAddress, CachedBuffer, Loan, Opened, Uncached};

/// The size of a cache line, and of the host's widest access.
const LINE: usize = 64;
/// Room beyond a stage's capacity that only uniforms may take.
const UNIFORM_RESERVE: usize = 64 << 10;
/// A QPU fetches uniforms ahead, by an unknown distance. This keeps such fetches inside the
/// buffer, and off memory that the job writes.
const PREFETCH_MARGIN: usize = LINE;

/// A range of bytes in a stage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region {
    /// The number of its cached buffer; `None` for the stage's uncached one.
    pub(super) cached: Option<usize>,
    pub(super) offset: usize,
    len: usize,
    address: BusAddress,
}

impl Region {
    /// All of a buffer that only launches reach. Reading or writing it through a stage panics.
    pub(super) fn outside_stage(buffer: &CachedBuffer) -> Self {
        Self {
            cached: Some(usize::MAX),
            offset: 0,
            len: buffer.size(),
            address: buffer.address(),
        }
    }

    pub(crate) fn address(self) -> Address {
        Address(self.address)
    }

    /// Panics if `offset` lies beyond the region's end.
    pub(crate) fn address_at(self, offset: usize) -> Address {
        self.slice(offset..offset).address()
    }

    pub(crate) fn len(self) -> usize {
        self.len
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.cached == other.cached
            && self.offset <= other.offset
            && other.offset + other.len <= self.offset + self.len
    }

    /// How far into `outer` the region starts. Panics if it does not lie there.
    pub(crate) fn offset_in(self, outer: Self) -> usize {
        assert!(outer.contains(self), "outside the region");
        self.offset - outer.offset
    }

    /// Panics if `range` does not lie inside the region.
    #[inline]
    pub(crate) fn slice(self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.len,
            "outside the region"
        );
        Self {
            cached: self.cached,
            offset: self.offset + range.start,
            len: range.len(),
            address: self.address.offset(range.start),
        }
    }

    /// The offset in its buffer, for an access of `len` bytes.
    fn start(self, len: usize) -> usize {
        self.slice(0..len).offset
    }
}

/// A piece that is aligned for bursts.
#[repr(align(64))]
struct Aligned([u8; Stage::PIECE]);

/// A queued launch.
pub(super) struct Launch {
    pub(super) load: Load,
    pub(super) expected_slots: u64,
}

/// What a launch runs, on either path.
pub(super) enum Load {
    Programs(Programs),
    Drawing(Drawing),
}

impl Launch {
    pub(super) fn kernels(&self) -> &[&'static Kernel] {
        match &self.load {
            Load::Programs(programs) => slice::from_ref(&programs.kernel),
            Load::Drawing(drawing) => &drawing.kernels,
        }
    }
}

/// One kernel on several QPUs.
pub(super) struct Programs {
    pub(super) kernel: &'static Kernel,
    /// QPU 0's uniforms, which go into the exit buffer.
    pub(super) first_uniforms: Uniforms,
    /// Where the stage has each other QPU's, after one word that is left for the job word.
    pub(super) other_uniforms: Vec<usize>,
}

/// Reads and writes start at a region's start. They may be shorter than it, and panic if longer.
pub(crate) struct Stage {
    buffer: Uncached,
    pub(super) pool: CachedPool,
    /// A caller's memory that this batch's launches may reach too.
    pub(crate) guest: Option<Guest>,
    capacity: usize,
    /// The end of this batch's regions.
    used: usize,
    /// The end of all regions that have not been wiped.
    dirty: usize,
    /// Those that have not run yet.
    launches: VecDeque<Launch>,
    pub(super) targets: Box<Targets>,
    outer_kernels: [Option<&'static Kernel>; 2],
    origin: Origin,
}

impl Stage {
    /// How many bytes of regions a batch can have. Three stages and the rest stay under 8 MiB.
    pub(crate) const CAPACITY: usize = 37 << 16;
    /// The same on the DRM path, which keeps more beside the data, and wastes part of each tile.
    pub(super) const DRM_CAPACITY: usize = 3 << 20;
    /// The same during a self-test.
    pub(crate) const SELF_TEST_CAPACITY: usize = 384 << 10;
    /// The size of every piece but the last in `produce`.
    pub(crate) const PIECE: usize = 4096;

    pub(super) const fn memory(capacity: usize) -> usize {
        capacity + UNIFORM_RESERVE
    }

    pub(super) fn new(gpu: &Opened, capacity: usize) -> Result<Self> {
        Ok(Self {
            buffer: gpu.allocate(Self::memory(capacity))?,
            targets: Box::default(),
            pool: CachedPool::new(gpu.heap()),
            guest: None,
            capacity,
            used: 0,
            dirty: 0,
            launches: VecDeque::new(),
            outer_kernels: [None; 2],
            origin: Origin::here(),
        })
    }

    pub(crate) fn path(&self) -> Path {
        match self.buffer {
            Uncached::Direct(_) => Path::Direct,
            Uncached::Drm(_) => Path::Drm,
        }
    }

    /// A region that is aligned to 64 bytes. Its content is unspecified.
    pub(crate) fn alloc(&mut self, len: usize) -> Result<Region> {
        self.alloc_aligned(len, LINE)
    }

    /// `alignment` is a power of two up to 4096.
    pub(crate) fn alloc_aligned(&mut self, len: usize, alignment: usize) -> Result<Region> {
        self.take(len, alignment, self.capacity)
    }

    /// A region for the caller's data, which the GPU only reads. A large one is cached if it can
    /// be, so keys and addresses do not belong there.
    pub(crate) fn alloc_input(&mut self, len: usize, alignment: usize) -> Result<Region> {
        self.alloc_data(Role::Input, len, alignment)
    }

    /// The same for data that the GPU writes. Writing over the input would leave less to wipe, but
    /// a lost store would then pass plaintext off as ciphertext.
    pub(crate) fn alloc_output(&mut self, len: usize) -> Result<Region> {
        self.alloc_data(Role::Output, len, LINE)
    }

    fn alloc_data(&mut self, role: Role, len: usize, alignment: usize) -> Result<Region> {
        match self.pool.take(role, len) {
            Some((number, address)) => Ok(Region {
                cached: Some(number),
                offset: 0,
                len,
                address,
            }),
            None => self.alloc_aligned(len, alignment),
        }
    }

    fn take(&mut self, len: usize, alignment: usize, limit: usize) -> Result<Region> {
        let offset = self.used.next_multiple_of(alignment);
        if offset.checked_add(len).is_none_or(|end| end > limit) {
            return Err(v3d::Error::InvalidUse("a batch does not fit the GPU's memory").into());
        }
        self.used = (offset + len).next_multiple_of(LINE);
        self.dirty = self.dirty.max(self.used);
        Ok(Region {
            cached: None,
            offset,
            len,
            address: self.buffer.address().offset(offset),
        })
    }

    /// One region that spans all uncached ones so far.
    pub(crate) fn all_uncached(&self) -> Region {
        Region {
            cached: None,
            offset: 0,
            len: self.used,
            address: self.buffer.address(),
        }
    }

    pub(crate) fn push_words(&mut self, words: &[u32]) -> Result<Region> {
        let region = self.alloc(size_of_val(words))?;
        self.write_words(region, words);
        Ok(region)
    }

    /// For a table that holds addresses.
    pub(crate) fn push_uniforms(&mut self, table: &(impl Uniform + ?Sized)) -> Result<Region> {
        self.push_words(Uniforms::of(table).words())
    }

    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Result<Region> {
        let region = self.alloc(bytes.len())?;
        self.write_bytes(region, bytes);
        Ok(region)
    }

    /// The region must start on a word.
    pub(crate) fn write_words(&mut self, to: Region, words: &[u32]) {
        match to.cached {
            Some(_) => self.write_bytes(to, cast_slice(words)),
            None => self.buffer.store(to.start(size_of_val(words)), words),
        }
    }

    pub(crate) fn write_uniforms(&mut self, to: Region, list: &Uniforms) {
        self.write_words(to, list.words());
    }

    pub(crate) fn write_bytes(&mut self, to: Region, bytes: &[u8]) {
        let start = to.start(bytes.len());
        match to.cached {
            Some(number) => self.pool.store(number, start, bytes),
            None => self.buffer.store_bytes(start, bytes),
        }
    }

    /// The region must start on a word.
    pub(crate) fn read_words(&self, from: Region, words: &mut [u32]) {
        match from.cached {
            Some(_) => self.read_bytes(from, cast_slice_mut(words)),
            None => self.buffer.load(from.start(size_of_val(words)), words),
        }
    }

    pub(crate) fn read_bytes(&self, from: Region, bytes: &mut [u8]) {
        let start = from.start(bytes.len());
        match from.cached {
            Some(number) => self.pool.load(number, start, bytes),
            None => self.buffer.load_bytes(start, bytes),
        }
    }

    pub(crate) fn zero(&mut self, region: Region) {
        static ZEROS: Aligned = Aligned([0; Stage::PIECE]);
        if let Some(number) = region.cached {
            return self
                .pool
                .zero(number, region.offset..region.offset + region.len);
        }
        for start in (0..region.len).step_by(Self::PIECE) {
            let part = region.slice(start..region.len.min(start + Self::PIECE));
            self.write_bytes(part, &ZEROS.0[..part.len]);
        }
    }

    /// Writes a region in pieces. `each` gets a piece's offset in it, and fills the piece.
    pub(crate) fn produce(&mut self, to: Region, mut each: impl FnMut(usize, &mut [u8])) {
        // The allocator aligns this well enough for bursts.
        let mut scratch = Zeroizing::new(vec![0; to.len.min(Self::PIECE)]);
        for start in (0..to.len).step_by(Self::PIECE) {
            let part = to.slice(start..to.len.min(start + Self::PIECE));
            let piece = &mut scratch[..part.len];
            each(start, piece);
            self.write_bytes(part, piece);
        }
    }

    /// Queues a launch with one list of uniforms for each QPU. A stage's launches run in order,
    /// with the caches cleared between them.
    ///
    /// `expected_slots` is roughly how long the slowest QPU takes. The host sleeps that long.
    pub(crate) fn launch(
        &mut self,
        kernel: &'static Kernel,
        uniforms: impl IntoIterator<Item = impl Uniform>,
        expected_slots: u64,
    ) -> Result<()> {
        let invalid =
            v3d::Error::InvalidUse("a launch has 1 to 12 lists of uniforms, of limited length");
        let mut uniforms = uniforms.into_iter().map(Uniform::into_list);
        let first = uniforms
            .next()
            .filter(|list| size_of_val(list.words()) <= exit::MAX_UNIFORMS);
        let first_uniforms = first.ok_or(invalid.clone())?;
        let mut other_uniforms = Vec::with_capacity(QPUS);
        for list in uniforms {
            let list = list.words();
            let len = 4 + size_of_val(list);
            let region = self.take(len, LINE, self.buffer.size() - PREFETCH_MARGIN)?;
            self.write_words(region.slice(4..len), list);
            other_uniforms.push(region.offset);
        }
        if other_uniforms.len() >= QPUS {
            return Err(invalid.into());
        }
        self.take(PREFETCH_MARGIN, LINE, self.buffer.size())?;
        let load = Load::Programs(Programs {
            kernel,
            first_uniforms,
            other_uniforms,
        });
        self.queue(Launch {
            load,
            expected_slots,
        });
        Ok(())
    }

    pub(super) fn queue(&mut self, launch: Launch) {
        let (first, last) = (launch.kernels().first(), launch.kernels().last());
        self.outer_kernels = [self.outer_kernels[0].or(first.copied()), last.copied()];
        self.launches.push_back(launch);
    }

    /// Empties the stage for `fill`. The barrier is here because another thread may launch.
    pub(crate) fn fill_with<T>(&mut self, fill: impl FnOnce(&mut Self) -> T) -> T {
        self.used = 0;
        self.outer_kernels = [None; 2];
        self.launches.clear();
        self.targets.clear();
        self.pool.release();
        let outcome = fill(self);
        // This overlaps the GPU's work on another stage, which the wipe at a call's end does not.
        self.wipe_from(self.used);
        self.pool.flush();
        self.buffer.barrier();
        outcome
    }

    /// Must come between a batch's last launch and reading its results. It takes a while, which
    /// is better spent while the GPU runs the next batch. It fails if a job has stopped short.
    pub(crate) fn fetch(&mut self) -> Result<()> {
        self.announce(Activity::Drain);
        self.pool.fetch()?;
        self.check_proofs()
    }

    /// The barrier is here because another thread may have seen the launches end.
    pub(crate) fn drain_with<T>(&self, drain: impl FnOnce(&Self) -> T) -> T {
        self.buffer.barrier();
        drain(self)
    }

    pub(super) fn next_launch_if(
        &mut self,
        accept: impl FnOnce(&Launch) -> bool,
    ) -> Option<Launch> {
        self.launches.front().filter(|launch| accept(launch))?;
        self.launches.pop_front()
    }

    /// Tells an emulated board what this thread does with the stage from now on.
    pub(crate) fn announce(&self, activity: Activity) {
        self.buffer.announce(activity);
    }

    pub(crate) fn has_launches_left(&self) -> bool {
        !self.launches.is_empty()
    }

    /// The kernels of this batch's first and last launch.
    pub(crate) fn outer_kernels(&self) -> [Option<&'static Kernel>; 2] {
        self.outer_kernels
    }

    /// All that this batch's launches may reach, but for the guest.
    pub(super) fn lend(&mut self) -> Result<(&mut Uncached, Vec<Loan<'_>>)> {
        Ok((&mut self.buffer, self.pool.lend()?))
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.buffer.is_lost()
    }

    /// Zeroes what has been used. Of a lost stage that is only the cached input: a QPU that is
    /// still running would take other zeros for addresses.
    pub(crate) fn wipe(&mut self) {
        self.launches.clear();
        self.guest = None;
        self.pool.wipe();
        self.wipe_from(0);
    }

    fn wipe_from(&mut self, start: usize) {
        if self.dirty > start && !self.is_lost() && !self.origin.is_forked() {
            self.buffer.wipe(start..self.dirty);
            self.buffer.barrier();
            self.dirty = start;
        }
    }
}
