//! Shares passes out among the QPUs, and writes the records of shaders/frames/records.qinc.

use std::iter::StepBy;
use std::ops::Range;

use super::layout::Layout;
use crate::error::Result;
use crate::kernels::engine::{Address, Kernel, QPUS, Stage, Uniform, Uniforms, uniforms};

/// For a kernel that adds no uniforms, or nothing to its records.
pub(crate) const NOTHING: [u32; 0] = [];

#[derive(Clone, Copy)]
pub(crate) struct Pass {
    pub(crate) source: Address,
    pub(crate) target: Address,
    pub(crate) script: Address,
}

uniforms! {
    struct Record {
        target: Address,
        source: Address,
        next: Address,
        script: Address,
    }
}

/// What each pass takes of a stage besides its data and what the kernel adds.
pub(crate) const RECORD_BYTES: usize = size_of::<Record>();

uniforms! {
    /// Those of shaders/frames/blocks.qinc with a second stream.
    pub(crate) struct XorUniforms {
        /// In bytes.
        pub(crate) distance_to_operand: u32,
    }
}

uniforms! {
    struct RecordUniforms {
        last_target: Address,
        first_record: Address,
    }
}

uniforms! {
    struct WideUniforms {
        first_source: Address,
    }
}

/// The passes of one QPU.
pub(crate) type Share = StepBy<Range<usize>>;

/// Passes dealt out in turn, which suits the caches at any length. The passes in flight spread over
/// all sets of the L2 cache, and the wide passes of four neighbours over all of their TMUs' caches.
fn interleaved(passes: usize) -> Vec<Share> {
    let share = |qpu| (qpu..passes).step_by(QPUS);
    (0..passes.min(QPUS)).map(share).collect()
}

/// What the QPUs of a launch are to do.
pub(crate) struct Launch {
    pub(crate) kernel: &'static Kernel,
    pub(crate) layout: Layout,
    pub(crate) passes: Vec<Pass>,
    /// None is empty.
    pub(crate) shares: Vec<Share>,
    /// Roughly what a pass takes.
    pub(crate) pass_slots: u64,
}

impl Launch {
    pub(crate) fn interleaved(
        kernel: &'static Kernel,
        layout: Layout,
        passes: Vec<Pass>,
        pass_slots: u64,
    ) -> Self {
        Self {
            kernel,
            layout,
            shares: interleaved(passes.len()),
            passes,
            pass_slots,
        }
    }

    /// `of_pass` gives what the kernel adds to a pass's record, which must take as many bytes there
    /// as here. `of_qpu` gives its own uniforms.
    pub(crate) fn queue<P: Uniform, Q: Uniform>(
        self,
        stage: &mut Stage,
        of_pass: impl Fn(usize) -> P,
        of_qpu: impl Fn(usize) -> Q,
    ) -> Result<()> {
        if self.passes.is_empty() {
            return Ok(());
        }
        let record_bytes = RECORD_BYTES + size_of::<P>();
        let table = stage.alloc(self.passes.len() * record_bytes)?;
        let mut records = Uniforms::with_room(table.len());
        let mut uniforms = Vec::with_capacity(QPUS);
        // The table has each QPU's records in a row.
        let mut rows = 0;
        for (qpu, share) in self.shares.iter().enumerate() {
            let own: Vec<_> = share.clone().collect();
            let last = own.len() - 1;
            let record_of = |n| table.address_at((rows + n) * record_bytes);
            for (n, &index) in own.iter().enumerate() {
                let (pass, next) = (self.passes[index], last.min(n + 1));
                records.push(&Record {
                    target: pass.target,
                    source: match self.layout {
                        Layout::Wide => self.passes[own[next]].source,
                        Layout::Short => pass.source,
                    },
                    next: record_of(next),
                    script: pass.script,
                });
                records.push(&of_pass(index));
            }

            let mut list = Uniforms::of(&RecordUniforms {
                last_target: self.passes[own[last]].target,
                first_record: record_of(0),
            });
            if self.layout == Layout::Wide {
                list.push(&WideUniforms {
                    first_source: self.passes[own[0]].source,
                });
            }
            list.push(&of_qpu(qpu));
            uniforms.push(list);
            rows += own.len();
        }
        stage.write_uniforms(table, &records);
        let most_passes = self.shares.iter().map(Share::len).max().unwrap_or(0);
        stage.launch(self.kernel, uniforms, most_passes as u64 * self.pass_slots)
    }
}
