//! The V3D registers. Names and fields are those of Broadcom's reference guide and of Linux's
//! `vc4_regs.h`; the order of a launch is GPU_FFT's.

use super::sys::{Mapping, Node};
use super::{Counter, Error, PAGE, Program, QPUS, RegisterDump, Result, Soc};

const V3D_OFFSET: u64 = 0xC0_0000;

const IDENT0: usize = 0x000;
const IDENT1: usize = 0x004;
const L2CACTL: usize = 0x020;
const SLCACTL: usize = 0x024;
const CT0CS: usize = 0x100;
const CT1CS: usize = 0x104;
const SQRSV0: usize = 0x410;
const SQRSV1: usize = 0x414;
const SRQPC: usize = 0x430;
const SRQUA: usize = 0x434;
const SRQCS: usize = 0x43C;
const VPMBASE: usize = 0x504;
const PCTRC: usize = 0x670;
const PCTRE: usize = 0x674;
const PCTR0: usize = 0x680;
const PCTRS0: usize = 0x684;
const DBCFG: usize = 0xE00;
const DBQITE: usize = 0xE2C;
const DBQITC: usize = 0xE30;
const ERRSTAT: usize = 0xF20;

/// "V3D" and version 2.
const V3D_IDENTITY: u32 = 0x0244_3356;
/// What every register reads while the GPU has no power.
const UNPOWERED: u32 = 0xDEAD_BEEF;
const L2_CLEAR: u32 = 1 << 2;
const CLEAR_ALL_SLICE_CACHES: u32 = 0x0F0F_0F0F;
const CONTROL_LIST_RUNNING: u32 = 1 << 5;
const NO_USER_PROGRAMS: u32 = 0x1111_1111;
const QUEUE_ERROR: u32 = 1 << 7;
const RESET_QUEUE_STATUS: u32 = QUEUE_ERROR | 1 << 8 | 1 << 16;
/// All 64 rows that a user program can address, in units of 256 bytes.
const USER_VPM: u32 = 16;
const COUNTERS_ON: u32 = 1 << 31;

/// The performance counters' sources.
const EVENTS: [(u32, &str); 13] = [
    (13, "idle cycles"),
    (16, "executing cycles"),
    (17, "TMU stall cycles"),
    (20, "instruction cache hits"),
    (21, "instruction cache misses"),
    (22, "uniform cache hits"),
    (23, "uniform cache misses"),
    (24, "TMU quads"),
    (25, "TMU cache misses"),
    (26, "DMA store stall cycles"),
    (27, "DMA load stall cycles"),
    (28, "L2 cache hits"),
    (29, "L2 cache misses"),
];
const EVENT_MASK: u32 = (1 << EVENTS.len()) - 1;

/// The state of the queue of user programs.
#[derive(Clone, Copy)]
pub(super) struct Queue(u32);

impl Queue {
    fn waiting(self) -> u32 {
        self.0 & 0x3F
    }

    fn requested(self) -> usize {
        (self.0 >> 8 & 0xFF) as usize
    }

    fn completed(self) -> usize {
        (self.0 >> 16 & 0xFF) as usize
    }

    pub(super) fn is_idle(self) -> bool {
        self.waiting() == 0 && self.requested() == self.completed()
    }

    /// Only a power cycle takes the counts of a stuck job back to zero.
    pub(super) fn is_reset(self) -> bool {
        self.is_idle() && self.requested() == 0
    }

    pub(super) fn has_completed(self, programs: usize) -> bool {
        self.is_idle() && self.completed() == programs && self.0 & QUEUE_ERROR == 0
    }
}

pub(super) struct Registers(Box<dyn Mapping>);

impl Registers {
    pub(super) fn map(memory: &dyn Node, soc: Soc) -> Result<Self> {
        let mapping = memory.map(u64::from(soc.peripheral_base().0) + V3D_OFFSET, PAGE);
        mapping
            .map(Self)
            .map_err(Error::during("map the GPU's registers"))
    }

    fn read(&self, register: usize) -> u32 {
        let mut value = [0];
        self.0.load(register, &mut value);
        value[0]
    }

    fn write(&self, register: usize, value: u32) {
        self.0.store(register, &[value]);
    }

    pub(super) fn check_identity(&self) -> Result<()> {
        match self.read(IDENT0) {
            V3D_IDENTITY => Ok(()),
            UNPOWERED => Err(Error::Unpowered),
            other => Err(Error::Unexpected(format!("V3D_IDENT0 reads {other:#010x}"))),
        }
    }

    /// Our jobs wait for each other, so all of their programs must be able to run at once.
    pub(super) fn check_qpus(&self) -> Result<()> {
        let identity = self.read(IDENT1);
        let present = (identity >> 4 & 0xF) * (identity >> 8 & 0xF);
        let reservations = [self.read(SQRSV0), self.read(SQRSV1) & 0xFFFF];
        let barred: u32 = reservations
            .iter()
            .map(|r| (r & NO_USER_PROGRAMS).count_ones())
            .sum();
        if present as usize == QPUS && barred == 0 {
            return Ok(());
        }
        Err(Error::Unexpected(format!(
            "{present} QPUs, of which {barred} are reserved"
        )))
    }

    pub(super) fn queue(&self) -> Result<Queue> {
        match self.read(SRQCS) {
            UNPOWERED => Err(Error::Unpowered),
            status => Ok(Queue(status)),
        }
    }

    pub(super) fn dump(&self) -> RegisterDump {
        RegisterDump {
            srqcs: self.read(SRQCS),
            errstat: self.read(ERRSTAT),
            vpmbase: self.read(VPMBASE),
        }
    }

    pub(super) fn is_drawing(&self) -> bool {
        (self.read(CT0CS) | self.read(CT1CS)) & CONTROL_LIST_RUNNING != 0
    }

    pub(super) fn clear_caches(&self) {
        self.write(L2CACTL, L2_CLEAR);
        self.write(SLCACTL, CLEAR_ALL_SLICE_CACHES);
    }

    /// Starts the programs. Every setting is made anew, since none survives a loss of power.
    pub(super) fn launch(&self, programs: &[Program]) {
        // The vc4 driver would never acknowledge a QPU's interrupt.
        self.write(DBCFG, 0);
        self.write(DBQITE, 0);
        self.write(DBQITC, !0);
        self.write(VPMBASE, USER_VPM);
        self.clear_caches();
        self.write(SRQCS, RESET_QUEUE_STATUS);
        for program in programs {
            self.write(SRQUA, program.uniforms.get());
            self.write(SRQPC, program.code.get());
        }
    }

    /// Gives the whole VPM back to graphics, as the vc4 driver expects.
    pub(super) fn release_vpm(&self) {
        self.write(VPMBASE, 0);
    }

    pub(super) fn start_counters(&self) {
        for (index, (source, _)) in EVENTS.into_iter().enumerate() {
            self.write(PCTRS0 + 8 * index, source);
        }
        self.write(PCTRC, EVENT_MASK);
        self.write(PCTRE, COUNTERS_ON | EVENT_MASK);
    }

    /// Stops the counters and adds them to `totals`. They are too narrow to span many jobs.
    pub(super) fn collect_counters(&self, totals: &mut Vec<Counter>) {
        if totals.is_empty() {
            totals.extend(EVENTS.map(|(_, name)| Counter { name, count: 0 }));
        }
        for (index, total) in totals.iter_mut().enumerate() {
            total.count += u64::from(self.read(PCTR0 + 8 * index));
        }
        self.write(PCTRE, 0);
    }
}
