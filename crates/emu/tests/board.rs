//! The board notices a careless driver. The real one is tested in vc4-crypto.

use std::time::Duration;

use vc4_emu::os::{CachedMapping, File, Mapping, Process};
use vc4_emu::{Board, Model, Setup};

const ALLOCATE: u32 = 0x3000C;
const LOCK: u32 = 0x3000D;
const UNLOCK: u32 = 0x3000E;
const RELEASE: u32 = 0x3000F;
const EXECUTE: u32 = 0x30011;
const ENABLE: u32 = 0x30012;
const SRQPC: usize = 0x430;
const SRQUA: usize = 0x434;
const SRQCS: usize = 0x43C;
const DBQITE: usize = 0xE2C;

/// A process on a 64-bit Pi 3.
struct Driver {
    board: Board,
    process: Process,
    mailbox: File,
}

impl Driver {
    fn new(setup: Setup) -> Self {
        let board = Board::new(Model::Pi3, setup);
        let process = board.start_process();
        Self {
            mailbox: process.open("/dev/vcio").unwrap(),
            board,
            process,
        }
    }

    /// The reply's code and first word.
    fn exchange(&self, tag: u32, values: &[u32]) -> [u32; 2] {
        let size = size_of_val(values) as u32;
        let mut message = [&[24 + size, 0, tag, size, 0], values, &[0]].concat();
        self.mailbox.ioctl(0xC008_6400, &mut message).unwrap();
        [message[4], message[5]]
    }

    fn call(&self, tag: u32, values: &[u32]) -> u32 {
        self.exchange(tag, values)[1]
    }

    fn map(&self, physical: u32) -> Option<Mapping> {
        self.process
            .open("/dev/mem")
            .unwrap()
            .map(physical.into(), 4096)
            .ok()
    }

    /// A locked page: its handle, bus address and mapping.
    fn page(&self) -> (u32, u32, Mapping) {
        let handle = self.call(ALLOCATE, &[4096, 4096, 4]);
        let address = self.call(LOCK, &[handle]);
        (handle, address, self.map(address & 0x3FFF_FFFF).unwrap())
    }

    /// Powered registers, and a page with a program that ends at once.
    fn ready(&self) -> (Mapping, u32, Mapping) {
        self.ready_with("thrend\nnop\nnop")
    }

    fn ready_with(&self, source: &str) -> (Mapping, u32, Mapping) {
        self.call(ENABLE, &[1]);
        let registers = self.map(0x3FC0_0000).unwrap();
        registers.store(DBQITE, &[0]);
        let (_, address, memory) = self.page();
        for (index, word) in vc4_qasm::assemble(source)
            .unwrap()
            .words()
            .iter()
            .enumerate()
        {
            memory.store(8 * index, &[*word as u32, (word >> 32) as u32]);
        }
        (registers, address, memory)
    }

    #[track_caller]
    fn assert_violated(&self, rule: &str) {
        let violations = self.board.violations();
        assert!(
            violations.len() == 1 && violations[0].contains(rule),
            "{violations:?}"
        );
    }
}

fn launch(registers: &Mapping, address: u32) {
    registers.store(SRQUA, &[address]);
    registers.store(SRQPC, &[address]);
}

fn read(mapping: &Mapping, offset: usize) -> u32 {
    let mut word = [0];
    mapping.load(offset, &mut word);
    word[0]
}

#[test]
fn an_unknown_tag_is_skipped_with_its_request_in_place() {
    assert_eq!(Driver::new(Setup::Stock).exchange(0x3FFFF, &[7]), [0, 7]);
}

#[test]
fn the_ioctl_number_of_the_other_word_size_is_refused() {
    assert!(
        Driver::new(Setup::Stock)
            .mailbox
            .ioctl(0xC004_6400, &mut [12, 0, 0])
            .is_err()
    );
}

#[test]
fn the_firmware_does_not_power_a_gpu_that_linux_owns() {
    let driver = Driver::new(Setup::Stock);
    assert_ne!(driver.call(ENABLE, &[1]), 0);
    assert_eq!(read(&driver.map(0x3FC0_0000).unwrap(), 0), 0xDEAD_BEEF);
}

#[test]
fn another_boards_flags_and_addresses_are_violations() {
    let driver = Driver::new(Setup::Stock);
    driver.call(ALLOCATE, &[4096, 4096, 0xC]);
    driver.assert_violated("flags 0xc");

    let driver = Driver::new(Setup::Stock);
    let (_, bus_address, _) = driver.page();
    assert!(driver.map(0x20C0_0000).is_none() && driver.map(bus_address).is_none());
    driver.assert_violated("neither the GPU nor locked memory");
}

#[test]
fn memory_must_be_unmapped_before_it_is_unlocked() {
    let driver = Driver::new(Setup::Stock);
    let (handle, _, _mapping) = driver.page();
    driver.call(UNLOCK, &[handle]);
    driver.assert_violated("while it was mapped");
}

#[test]
fn data_in_freed_memory_is_residue() {
    let driver = Driver::new(Setup::Stock);
    let (handle, address, mapping) = driver.page();
    mapping.store(64, &[1]);
    drop(mapping);
    driver.call(UNLOCK, &[handle]);
    driver.call(RELEASE, &[handle]);
    assert_eq!(
        driver.board.residue(),
        [format!("freed memory at {:#x}", address + 64)]
    );
}

#[test]
fn a_barrier_is_needed_on_each_side_of_a_job() {
    let driver = Driver::new(Setup::FirmwareOwned);
    let (registers, address, _memory) = driver.ready();
    launch(&registers, address);
    driver.assert_violated("without a barrier after writing");

    let driver = Driver::new(Setup::FirmwareOwned);
    let (registers, address, memory) = driver.ready();
    driver.process.barrier();
    launch(&registers, address);
    driver.process.sleep(Duration::from_millis(1));
    assert_eq!(read(&registers, SRQCS), 0x01_01_00);
    read(&memory, 0);
    driver.assert_violated("without a barrier after the end");
}

#[test]
fn the_execute_tag_needs_an_interrupt_and_a_short_timeout() {
    for (timeout, rule) in [(100, "one interrupt"), (2000, "500 ms at most")] {
        let driver = Driver::new(Setup::FirmwareOwned);
        let (_registers, address, memory) = driver.ready();
        memory.store(1024, &[address, address]);
        driver.process.barrier();
        driver.call(EXECUTE, &[1, address + 1024, 0, timeout]);
        driver.assert_violated(rule);
    }
}

#[test]
fn traffic_tells_reads_writes_and_wipes_apart() {
    let driver = Driver::new(Setup::Stock);
    let (_, _, memory) = driver.page();
    let ((), traffic) = driver.board.measure_traffic(|| {
        memory.store(0, &[0, 1]);
        memory.store(0, &[0; 3]);
        read(&memory, 0);
        memory.store(0, &[0; 2]);
        read(&memory, 0);
        memory.store(0, &[0]);
        memory.store(0, &[1]);
        read(&memory, 0);
        driver.process.announce_job(true);
        driver.process.announce_job(false);
    });
    assert_eq!(
        (traffic.read, traffic.written, traffic.zeroed),
        (12, 12, 24)
    );
    assert_eq!(traffic.zeroed_between_loads, 8);
    assert_eq!(traffic.launchers, [std::thread::current().id()]);
}

#[test]
fn traffic_is_divided_by_what_each_thread_announces() {
    use vc4_emu::Activity::{Drain, Fill, Launch, Other};

    let driver = Driver::new(Setup::Stock);
    let (_, _, memory) = driver.page();
    let announce = |activity, buffer| driver.process.announce_activity(activity, buffer);
    let store = |words| memory.store(0, &vec![1; words]);
    let launch = |words| {
        let launch = || (announce(Launch, 7), store(words), announce(Other, 7));
        std::thread::scope(|scope| drop(scope.spawn(launch)));
    };
    let ((), traffic) = driver.board.measure_traffic(|| {
        announce(Fill, 8);
        store(1);
        launch(2);
        store(4);
        announce(Other, 8);
        store(8);
        launch(16);
        store(32);
        announce(Drain, 7);
    });
    let steps = traffic.steps.iter();
    assert_eq!(
        Vec::from_iter(steps.map(|step| (step.activity, step.buffer, step.traffic.written / 4))),
        [
            (Fill, 8, 5),
            (Launch, 7, 2),
            (Other, 0, 40),
            (Launch, 7, 16),
            (Drain, 7, 0)
        ]
    );
    assert_eq!(traffic.written / 4, 63);
}

const START_READ: u32 = 1;
const END_WRITE: u32 = 6;

/// A page from the heap, with a job that copies its first line to its second.
struct Cached {
    driver: Driver,
    registers: Mapping,
    /// The job's code, and then its uniforms.
    job: (u32, Mapping),
    import: File,
    page: CachedMapping,
}

impl Cached {
    fn new() -> Self {
        const COPY: &str = "shl r0, elem_num, 2\nadd t0s, r0, unif\nldtmu0\nmov vw_setup, 0x1a00\n\
            mov vpm, r4\nmov vw_setup, 0x80904000\nmov vw_addr, unif\nmov -, vw_wait\n\
            thrend\nnop\nnop";
        let driver = Driver::new(Setup::FirmwareOwned);
        let (registers, code, memory) = driver.ready_with(COPY);
        let open = |path| driver.process.open(path).unwrap();
        let mut allocation = [4096, 0, 0, 0x8_0002, 0, 0];
        open("/dev/dma_heap/linux,cma")
            .ioctl(0xC018_4800, &mut allocation)
            .unwrap();
        let mut import = [0; 16];
        import[0] = allocation[2];
        open("/dev/vcsm-cma")
            .ioctl(0x8040_4A5B, &mut import)
            .unwrap();
        memory.store(1024, &[import[14], import[14] + 64]);
        driver.process.barrier();
        let adopt = |descriptor| driver.process.adopt(descriptor).unwrap();
        Self {
            page: adopt(allocation[2]).into_cached_mapping(4096).unwrap(),
            import: adopt(import[10]),
            job: (code, memory),
            registers,
            driver,
        }
    }

    /// Gives the job a line of sevens, and starts it.
    fn start(&mut self, syncs: &[u32]) {
        self.page.store(0, &[7; 64]);
        syncs.iter().for_each(|&flags| sync(&mut self.page, flags));
        self.registers.store(SRQUA, &[self.job.0 + 1024]);
        self.registers.store(SRQPC, &[self.job.0]);
    }

    /// Waits for the job, and returns the first byte of its result.
    fn finish(&mut self, syncs: &[u32]) -> u8 {
        self.driver.process.sleep(Duration::from_millis(1));
        syncs.iter().for_each(|&flags| sync(&mut self.page, flags));
        let mut byte = [0];
        self.page.load(64, &mut byte);
        byte[0]
    }
}

fn sync(page: &mut CachedMapping, flags: u32) {
    page.ioctl(0x4008_6200, &[flags, 0]).unwrap();
}

#[test]
fn syncs_carry_lines_both_ways_and_are_counted_apart() {
    let mut cached = Cached::new();
    let board = cached.driver.board.clone();
    let (result, traffic) = board.measure_traffic(|| {
        cached.start(&[END_WRITE]);
        let result = cached.finish(&[START_READ]);
        cached.page.zero(0..128);
        cached.page.bytes_mut()[0] = 0;
        sync(&mut cached.page, END_WRITE);
        result
    });
    drop(cached.page);
    assert_eq!((result, board.violations()), (7, vec![]));
    assert_eq!(
        [
            traffic.cached_written,
            traffic.cached_read,
            traffic.cached_zeroed,
            traffic.synced
        ],
        [64, 1, 128, 3 * 4096]
    );
    assert_eq!([traffic.written, traffic.read, traffic.zeroed], [0; 3]);
}

#[test]
fn a_missing_sync_gives_old_data_and_is_a_violation() {
    for (before, after, rule) in [
        (&[][..], &[START_READ][..], "still in the ARM's cache"),
        (&[END_WRITE], &[], "that a job has written"),
        (
            &[START_READ],
            &[START_READ],
            "discarded what the ARM had written",
        ),
    ] {
        let mut cached = Cached::new();
        cached.start(before);
        assert_eq!(cached.finish(after), 0);
        cached.driver.assert_violated(rule);
    }
}

#[test]
fn a_sync_before_the_end_of_the_job_is_a_violation() {
    let mut cached = Cached::new();
    cached.start(&[END_WRITE]);
    sync(&mut cached.page, START_READ);
    cached.driver.assert_violated("before the job has ended");
}

#[test]
fn a_sync_without_an_import_is_a_violation() {
    let mut cached = Cached::new();
    drop(cached.import);
    sync(&mut cached.page, END_WRITE);
    cached.driver.assert_violated("without an import");
}

#[test]
fn an_uncleaned_wipe_is_a_violation_and_leaves_residue() {
    let mut cached = Cached::new();
    cached.page.store(0, &[7]);
    sync(&mut cached.page, END_WRITE);
    cached.page.zero(0..4096);
    drop((cached.page, cached.import));
    cached.driver.assert_violated("an uncleaned wipe");
    assert!(cached.driver.board.residue()[0].starts_with("freed memory"));
}

#[test]
fn pages_freed_under_a_job_are_a_violation() {
    for has_begun in [false, true] {
        let mut cached = Cached::new();
        cached.start(&[END_WRITE]);
        if has_begun {
            cached.driver.process.sleep(Duration::from_nanos(1));
        }
        drop(cached.page);
        assert_eq!(cached.driver.board.violations(), [""; 0]);
        drop(cached.import);
        cached.driver.assert_violated("while a job was using it");
    }
}
