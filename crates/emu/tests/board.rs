//! The board notices a careless driver. The real one is tested in vc4-crypto.

use std::time::Duration;

use vc4_emu::os::{File, Mapping, Process};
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
        self.call(ENABLE, &[1]);
        let registers = self.map(0x3FC0_0000).unwrap();
        registers.store(DBQITE, &[0]);
        let (_, address, memory) = self.page();
        for (index, word) in vc4_qasm::assemble("thrend\nnop\nnop")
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
