//! The render node of Linux's vc4 driver.
//!
//! It takes the jobs that draw rectangles with four samples a pixel. Linux takes many more, and
//! here those are violations, like the ones that it refuses.

mod arguments;
mod buffers;
mod control_list;
mod geometry;
mod queue;
mod records;
mod submit;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, ErrorKind};
use std::ops::Range;

use self::arguments::{Refusal, Served, UserMemory, long, unmodelled};
use self::buffers::BufferObject;
use self::geometry::VertexShading;
use self::queue::Queue;
use super::machine::Machine;
use super::registers::IDENTITY;
use crate::Surprise;

pub(super) const NODE: &str = "/dev/dri/renderD128";

const GEM_CLOSE: u32 = 0x4008_6409;
const PRIME_FD_TO_HANDLE: u32 = 0xC00C_642E;
const SUBMIT_CL: u32 = 0xC0B0_6440;
const WAIT_SEQNO: u32 = 0xC010_6441;
const WAIT_BO: u32 = 0xC010_6442;
const CREATE_BO: u32 = 0xC010_6443;
const MMAP_BO: u32 = 0xC010_6444;
const CREATE_SHADER_BO: u32 = 0xC018_6445;
const GET_PARAM: u32 = 0xC010_6447;

/// A kind of `flock`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lock {
    Shared,
    Exclusive,
}

/// One opening of the node.
#[derive(Default)]
struct Client {
    buffers: BTreeMap<u32, BufferObject>,
    uses_binner: bool,
    lock: Option<Lock>,
}

#[derive(Default)]
pub(super) struct Drm {
    clients: BTreeMap<u32, Client>,
    pub(super) queue: Queue,
    vertex_shading: VertexShading,
    pub(super) surprise: Option<Surprise>,
    /// Shaders and vertices, which need no wipe.
    pub(super) public: Vec<Range<u32>>,
    /// Those of each job, as they were submitted.
    pub(super) uniforms: VecDeque<Vec<u32>>,
    /// Registers that fragment shaders have left for other clients to read.
    pub(super) unwiped: Vec<String>,
}

impl Drm {
    pub(super) fn open(&mut self, client: u32) {
        self.clients.insert(client, Client::default());
    }

    /// Returns the handles that close with it.
    pub(super) fn close(&mut self, client: u32) -> Vec<u32> {
        let buffers = self.clients.remove(&client).unwrap_or_default().buffers;
        buffers.into_keys().collect()
    }

    /// As in Linux, a client loses its old lock even if it does not get the new one.
    pub(super) fn set_lock(&mut self, client: u32, lock: Option<Lock>) -> bool {
        self.client(client).lock = None;
        let mut held = self.clients.values().filter_map(|other| other.lock);
        let is_free = held.all(|held| held == Lock::Shared && lock == Some(Lock::Shared));
        self.client(client).lock = lock.filter(|_| is_free);
        is_free
    }

    fn client(&mut self, client: u32) -> &mut Client {
        self.clients.get_mut(&client).expect("its node is open")
    }
}

impl Machine {
    pub(super) fn drm_ioctl(
        &mut self,
        client: u32,
        request: u32,
        argument: &mut [u32],
        memory: &[&[u8]],
    ) -> io::Result<()> {
        self.serve(client, request, argument, UserMemory(memory))
            .map_err(|refusal| match refusal {
                Refusal::Invalid(why) => self.violate(format!("Linux refuses {why}")),
                Refusal::Unmodelled(what) => self.violate(format!("the emulator refuses {what}")),
                Refusal::Failed(error) => error,
            })
    }

    fn serve(
        &mut self,
        client: u32,
        request: u32,
        argument: &mut [u32],
        memory: UserMemory,
    ) -> Served {
        match (request, argument) {
            (GET_PARAM, [parameter, 0, low, high]) => {
                (*low, *high) = (self.parameter(*parameter)?, 0);
            }
            (CREATE_BO, [size, 0, handle, 0]) => *handle = self.create_buffer(client, *size)?,
            (CREATE_SHADER_BO, [size, 0, low, high, handle, 0]) => {
                let code = memory.bytes(long(*low, *high), *size)?;
                *handle = self.create_shader(client, code)?;
            }
            (PRIME_FD_TO_HANDLE, [handle, 0, descriptor]) => {
                *handle = self.import_buffer(client, *descriptor)?;
            }
            (MMAP_BO, [handle, 0, low, high]) => {
                let offset = self.drm.buffer(client, *handle)?.mapping_offset();
                (*low, *high) = (offset as u32, (offset >> 32) as u32);
            }
            (GEM_CLOSE, [handle, 0]) => self.close_buffer(client, *handle)?,
            (SUBMIT_CL, words) if words.len() == submit::WORDS => {
                self.submit(client, words, memory)?;
            }
            (WAIT_SEQNO, &mut [low, high, ref mut timeout @ ..]) if timeout.len() == 2 => {
                self.wait_for_job(long(low, high), long(timeout[0], timeout[1]))?;
            }
            (WAIT_BO, &mut [handle, 0, low, high]) => {
                let address = self.drm.buffer(client, handle)?.range.start;
                let job = self.drm.queue.last_holder(address).unwrap_or(0);
                self.wait_for_job(job, long(low, high))?;
            }
            (_, words) => {
                let what = format!("the ioctl {request:#x} with {words:x?} on the render node");
                return Err(unmodelled(what));
            }
        }
        Ok(())
    }

    fn parameter(&mut self, parameter: u32) -> Served<u32> {
        match parameter {
            0 | 1 => {
                self.resume_for_linux()?;
                self.suspend_for_linux(self.clock);
                Ok(IDENTITY[parameter as usize])
            }
            // Branches, ETC1, threaded shaders, a fixed tile order, madvise and counters.
            3..=8 => Ok(1),
            2 => Err(unmodelled("a request for IDENT2")),
            _ => Err(io::Error::from(ErrorKind::InvalidInput).into()),
        }
    }
}
