//! The ioctls of the device nodes, and the firmware's property tags.

use std::io::{self, ErrorKind};
use std::time::Duration;

use super::EnableTag;
use super::fault::{Fault, Occasion};
use super::machine::{Machine, Object};
use crate::Program;

const PROPERTY_32: u32 = 0xC004_6400;
const PROPERTY_64: u32 = 0xC008_6400;
const VCSM_ALLOCATE: u32 = 0x8040_4A5A;
const VCSM_IMPORT: u32 = 0x8040_4A5B;
const VCSM_WORDS: usize = 16;
const HEAP_ALLOCATE: u32 = 0xC018_4800;

const ALLOCATE: u32 = 0x0003_000C;
const LOCK: u32 = 0x0003_000D;
const UNLOCK: u32 = 0x0003_000E;
const RELEASE: u32 = 0x0003_000F;
const EXECUTE: u32 = 0x0003_0011;
const ENABLE: u32 = 0x0003_0012;

const SUCCESS: u32 = 0x8000_0000;
const ANSWERED: u32 = 0x8000_0000;
/// The QPU tags' one answer for a timeout and for a refusal.
const NOT_DONE: u32 = 0x8000_0000;
const FAILED: u32 = 1;
/// The clock that the timing model assumes.
const CLOCK_HZ: u32 = 250_000_000;
const IDLE_ARM_HZ: u32 = 600_000_000;
const ARM_CLOCK: u32 = 3;
const CORE_CLOCK: u32 = 4;
const V3D_CLOCK: u32 = 5;
/// The start of 2025, in seconds since 1970.
const BUILD_TIME: u32 = 1_735_689_600;
const MEASURING_TIME: Duration = Duration::from_millis(1);
/// The kernel gives up on a message after twice this, and frees it under the firmware's feet.
const MAX_TIMEOUT: Duration = Duration::from_millis(500);

impl Machine {
    pub(super) fn ioctl(
        &mut self,
        file: Object,
        request: u32,
        argument: &mut [u32],
        memory: &[&[u8]],
    ) -> io::Result<()> {
        if let Some(Fault::IoctlFails(kind)) = self.faults.strike(Occasion::Ioctl) {
            if kind == ErrorKind::TimedOut && argument.get(2) == Some(&EXECUTE) {
                self.property(&mut argument.to_vec())?;
            }
            return Err(kind.into());
        }
        let property = if self.pointer_bits == 32 {
            PROPERTY_32
        } else {
            PROPERTY_64
        };
        match (file, request, argument.len()) {
            (Object::Mailbox, _, _) if request == property => self.property(argument),
            (Object::Allocator, VCSM_ALLOCATE, VCSM_WORDS) => self.allocate_dma_buf(argument),
            (Object::Allocator, VCSM_IMPORT, VCSM_WORDS) => self.import(argument),
            (Object::RenderNode(client), ..) => self.drm_ioctl(client, request, argument, memory),
            (Object::Heap, HEAP_ALLOCATE, _) => self.allocate_from_heap(argument),
            _ => Err(self.violate(format!("the ioctl {request:#x} on {file:?}"))),
        }
    }

    fn property(&mut self, message: &mut [u32]) -> io::Result<()> {
        let size = size_of_val(message);
        let (status, mut tags) = match message {
            [declared, status @ 0, tags @ .., 0] if *declared as usize == size => (status, tags),
            _ => return Err(self.violate("a property message with a bad header or end")),
        };
        while !tags.is_empty() {
            let fits = |area: u32, rest: &[u32]| {
                area.is_multiple_of(4) && area as usize <= size_of_val(rest)
            };
            let (tag, code, (values, rest)) = match tags {
                [tag, area, code, rest @ ..] if fits(*area, rest) => {
                    (*tag, code, rest.split_at_mut(*area as usize / 4))
                }
                _ => return Err(self.violate("a property tag that does not fit its message")),
            };
            if let Some(answer) = self.answer(tag, values) {
                let Some(area) = values.get_mut(..answer.len()) else {
                    return Err(self.violate(format!("tag {tag:#x} has no room for its answer")));
                };
                area.copy_from_slice(&answer);
                *code = ANSWERED | size_of_val(area) as u32;
            }
            tags = rest;
        }
        *status = SUCCESS;
        Ok(())
    }

    /// `None` for a tag that is skipped.
    fn answer(&mut self, tag: u32, values: &[u32]) -> Option<Vec<u32>> {
        match (self.faults.strike(Occasion::Tag), tag) {
            (Some(Fault::TagRefused), ALLOCATE | LOCK) => return Some(vec![0]),
            (Some(Fault::TagRefused), UNLOCK | RELEASE | ENABLE | EXECUTE) => {
                return Some(vec![FAILED]);
            }
            (Some(_), _) => return None,
            (None, _) => {}
        }
        let status = |outcome: Option<()>| outcome.map_or(FAILED, |()| 0);
        Some(match (tag, values) {
            (0x0000_0001, _) => vec![BUILD_TIME],
            (0x0001_0002, _) => vec![self.model.facts().revision],
            (0x0001_0006, _) => vec![self.firmware_range().start, self.firmware_memory],
            (0x0003_0002 | 0x0003_0004, &[clock @ (CORE_CLOCK | V3D_CLOCK), ..]) => {
                vec![clock, CLOCK_HZ]
            }
            (0x0003_0002, &[ARM_CLOCK, ..]) => vec![ARM_CLOCK, IDLE_ARM_HZ],
            (0x0003_0002 | 0x0003_0004, &[clock, ..]) => vec![clock, 0],
            (0x0003_0006, _) => vec![0, 45_000],
            (0x0003_0046, &[clear, ..]) => vec![self.throttling.read(self.clock, clear)],
            (0x0003_0047, &[clock, ..]) => {
                self.pass(MEASURING_TIME);
                // The clock of an idle GPU is gated.
                let runs = clock == V3D_CLOCK && self.jobs.is_running();
                vec![clock, if runs { CLOCK_HZ } else { 0 }]
            }
            (ALLOCATE, &[len, alignment, flags, ..]) => {
                vec![self.allocate_block(len, alignment, flags).unwrap_or(0)]
            }
            (LOCK, &[handle, ..]) => vec![self.lock_block(handle).unwrap_or(0)],
            (UNLOCK, &[handle, ..]) => vec![status(self.unlock_block(handle))],
            (RELEASE, &[handle, ..]) => vec![status(self.release_block(handle))],
            (ENABLE | EXECUTE, _) if self.setup.has_v3d_node() => {
                self.violate("a QPU tag, although the device tree gives the GPU to Linux");
                vec![NOT_DONE]
            }
            // The cut-down firmware has no 3D.
            (ENABLE | EXECUTE, _) if self.firmware_memory <= 16 << 20 => return None,
            (ENABLE, &[on, ..]) => vec![if self.enable_qpus(on != 0) {
                0
            } else {
                NOT_DONE
            }],
            (EXECUTE, _) if self.power.enable_tag == EnableTag::Refuses => vec![NOT_DONE],
            (EXECUTE, &[count, list, no_flush, milliseconds, ..]) => {
                let timeout = Duration::from_millis(milliseconds.into());
                vec![if self.execute(count, list, no_flush, timeout) {
                    0
                } else {
                    NOT_DONE
                }]
            }
            _ => return None,
        })
    }

    /// Whether the job raised the interrupt in time.
    fn execute(&mut self, count: u32, list: u32, no_flush: u32, timeout: Duration) -> bool {
        if no_flush != 0 || timeout > MAX_TIMEOUT || !(1..=12).contains(&count) {
            self.violate(
                "execute needs 1 to 12 programs, a flush, and a timeout of 500 ms at most",
            );
            return false;
        }
        let mut pairs = vec![[0; 2]; count as usize];
        self.load(list, pairs.as_flattened_mut());
        let programs = pairs
            .iter()
            .map(|&[uniforms, code]| Program { code, uniforms });
        self.run_for_firmware(programs.collect(), timeout)
    }
}
