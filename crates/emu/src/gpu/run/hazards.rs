//! The restrictions on words that follow one another.

use super::Shared;
use super::thread::Thread;
use crate::gpu::isa::{Input, Output, RegisterSet, Signal, Word, reg};
use crate::gpu::stop::Checked;
use crate::gpu::stop::StopKind::{Restriction, Undefined};

const ADDRESS_14: RegisterSet = reg::bit(reg::A + 14) | reg::bit(reg::B + 14);

/// For each restricted stretch of words, the count of executed words at which it is over.
#[derive(Default)]
pub(super) struct Windows {
    /// Until here even plain words are restricted, so they take the general path.
    pub(super) watch_until: u64,
    pub(super) sfu: u64,
    pub(super) uniform_address: u64,
    pub(super) no_swap: u64,
    pub(super) vpm_read: u64,
    branch: u64,
    /// Zero before the thread end signal.
    pub(super) end: u64,
    /// How many words have been checked.
    checked: u64,
}

impl Thread<'_> {
    /// The end of a window over the `words` words after this one.
    pub(super) fn window(&self, words: u64) -> u64 {
        self.issued + 1 + words
    }

    pub(super) fn check_hazards(&mut self, shared: &mut Shared, word: &Word) -> Checked {
        // A word that stalls comes here again.
        if self.windows.checked > self.issued {
            return Ok(());
        }
        self.windows.checked = self.issued + 1;
        if let Some(flaw) = word.flaw {
            self.check_code_address(shared, word.bits)?;
            if flaw.fatal {
                return Err(shared.judge.fatal(flaw.kind, flaw.message));
            }
            shared.judge.object(flaw.kind, flaw.message)?;
        }
        self.check_kind(shared, word)?;
        if word.settled & self.fresh != 0 {
            self.report_fresh(shared, word)?;
        }
        match word.signal {
            Signal::Branch(_) => {
                let message = "fewer than 2 words separate two branches";
                shared.judge.require(
                    self.issued >= self.windows.branch,
                    Restriction(14),
                    message,
                )?;
                self.windows.branch = self.window(2);
            }
            Signal::ThreadEnd if self.windows.end != 0 => {
                shared.judge.object(Undefined, "the thread ends twice")?
            }
            Signal::ThreadEnd => {
                (self.windows.end, self.windows.watch_until) = (self.window(2), u64::MAX)
            }
            Signal::ScoreboardWait => self.lock_scoreboard(shared)?,
            Signal::ScoreboardDone => self.unlock_scoreboard(shared)?,
            _ => {}
        }
        if self.issued < self.windows.sfu {
            Self::check_during_sfu(shared, word)?;
        }
        if self.issued < self.windows.end {
            let is_quiet = !word.reads(Input::Uniform) && word.vpm_accesses() == 0;
            shared.judge.require(
                is_quiet,
                Restriction(16),
                "the last 3 words use a uniform, the VPM or DMA",
            )?;
            let is_clear = (word.settled | word.writes) & ADDRESS_14 == 0;
            shared.judge.require(
                is_clear,
                Restriction(18),
                "the last 3 words use ra14 or rb14",
            )?;
        }
        Ok(())
    }

    #[cold]
    fn report_fresh(&self, shared: &mut Shared, word: &Word) -> Checked {
        let clash = word.settled & self.fresh;
        let (number, usage) = if clash & reg::FILES != 0 {
            (1, "read")
        } else if clash == reg::bit(reg::R5) && word.pipes[1].rotates_by_r5() {
            (3, "used as a distance")
        } else {
            (2, "rotated")
        };
        let name = reg::name(clash.trailing_zeros() as u8);
        shared.judge.object(
            Restriction(number),
            format_args!("{name} is {usage} by the word after its write"),
        )
    }

    fn check_during_sfu(shared: &mut Shared, word: &Word) -> Checked {
        let reads_r4 = word
            .pipes
            .iter()
            .any(|pipe| pipe.is_live() && pipe.sources.contains(&reg::R4));
        shared.judge.require(
            !reads_r4,
            Restriction(5),
            "r4 is read within 2 words of an SFU write",
        )?;
        let loads_r4 = matches!(word.signal, Signal::LoadTmu(_))
            || word
                .outputs()
                .any(|output| matches!(output, Output::Sfu(_)));
        shared.judge.require(
            !loads_r4,
            Restriction(6),
            "r4 is loaded again within 2 words of an SFU write",
        )
    }
}
