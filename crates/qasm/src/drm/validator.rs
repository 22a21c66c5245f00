//! The rules by which the driver keeps a shader to its own buffers.

use super::facts::{Fact, Facts, port_read, second_operand_is_uniform};
use super::{Layout, Lookup, Refusal, Verdict, blocks, require};
use crate::isa::{self, Pipe, Space, Word, address, condition, input, signal};

/// A thread switch takes effect this many words later.
const SWITCH_WORDS: usize = 3;
/// The registers of each file that a QPU's second thread owns.
const OTHER_THREAD: std::ops::Range<u8> = 16..address::REGFILE_SIZE;
const TEXTURE_PARAMETERS: usize = 4;

/// Judges a shader as Linux's vc4 driver does, and gives what a job must supply for it.
///
/// It is stricter only where no useful shader is concerned, as on a branch past `thrend`.
/// Like the driver, it ignores hazards: see [`Program::check_shader`](crate::Program::check_shader).
pub fn validate(words: &[u64]) -> Result<Layout, Refusal> {
    let words = blocks::text(words)?;
    let starts = blocks::starts(words)?;
    let mut scan = Scan::default();
    for (index, &word) in words.iter().enumerate() {
        let verdict = scan.word(Word(word), index, starts.contains(&index));
        verdict.map_err(|reason| Refusal { index, reason })?;
    }
    scan.layout.words = words.len();
    scan.finish()
}

/// The state of a walk through the text, which follows no branch.
#[derive(Default)]
struct Scan {
    layout: Layout,
    facts: Facts,
    /// How many parameters of an unfinished request each TMU has.
    parameters: [usize; 2],
    /// The block may have been entered with the uniform stream anywhere.
    stream_is_lost: bool,
    /// No reset has come since the last backward branch, so none provides the uniform that the
    /// loop's own reset reads on its second turn.
    loop_needs_address: bool,
    /// The word at which the latest thread switch takes effect.
    switch_at: Option<usize>,
    /// The first word that uses a register of the other thread.
    wide_at: Option<usize>,
}

#[rustfmt::skip]
impl Scan {
    fn word(&mut self, word: Word, index: usize, starts_block: bool) -> Verdict {
        if starts_block {
            require(self.parameters == [0; 2], "a texture request spans two blocks")?;
            self.facts = Facts::default();
            self.stream_is_lost = true;
        }
        if self.switch_at == Some(index) {
            self.facts.forget_accumulators();
        }
        let is_switching = self.switch_at.is_some_and(|at| index < at);
        match word.signal() {
            "bkpt" | "loadcv" | "ldcend" | "loadam" => return Err("the signal is not allowed"),
            "thrsw" | "lthrsw" => {
                require(!is_switching, "a thread switch is in another's delay slots")?;
                self.layout.threaded = true;
                self.switch_at = Some(index + SWITCH_WORDS);
            }
            _ => {}
        }
        match word.get(isa::SIGNAL) {
            signal::BRANCH => {
                require(!is_switching, "a branch is in the delay slots of a thread switch")?;
                self.branch(word)
            }
            signal::LOAD => self.writes(word, index),
            _ => self.writes(word, index).and_then(|()| self.reads(word, index)),
        }
    }

    fn branch(&mut self, word: Word) -> Verdict {
        self.loop_needs_address |= (word.payload() as i32) < 0;
        let links = Pipe::BOTH.iter().any(|pipe| word.get(pipe.destination()) != address::NONE);
        require(!links, "a branch writes a link register")
    }

    fn reads(&mut self, word: Word, index: usize) -> Verdict {
        for address in read_addresses(word) {
            self.note_register(address, index);
        }
        if reads_uniform(word) {
            self.take_uniform()?;
        }
        Ok(())
    }

    fn writes(&mut self, word: Word, index: usize) -> Verdict {
        let destinations = Pipe::BOTH.map(|pipe| word.get(pipe.destination()));
        require(!destinations.iter().all(|to| address::TMU.contains(to)), "both pipes write a TMU")?;
        for (pipe, to) in Pipe::BOTH.into_iter().zip(destinations) {
            match to {
                address::TMU_NOSWAP | address::INTERRUPT | address::TILE_ALPHA_MASK | address::DMA | address::MUTEX => {
                    return Err("tmu_noswap, irq, tlbam, a DMA address or the mutex is written");
                }
                address::UNIFORM_ADDRESS => self.reset_stream(word, pipe)?,
                _ if address::TMU.contains(&to) => self.tmu_write(word, pipe, to)?,
                _ => self.note_register(to, index),
            }
        }
        self.facts.learn(word, self.layout.uniform_words);
        Ok(())
    }

    fn note_register(&mut self, address: u8, index: usize) {
        if OTHER_THREAD.contains(&address) {
            self.wide_at.get_or_insert(index);
        }
    }

    fn take_uniform(&mut self) -> Verdict {
        self.layout.uniform_words += 1;
        require(!self.stream_is_lost, "a block reads a uniform before it resets the stream")
    }

    fn reset_stream(&mut self, word: Word, pipe: Pipe) -> Verdict {
        let slot = self.layout.uniform_words;
        let is_quiet = word.get(isa::SIGNAL) == signal::NONE || matches!(word.signal(), "sbdone" | "loadc" | "ldtmu0" | "ldtmu1");
        let next_offset = Fact::Constant(4 * (slot as u32 + 1));
        require(word.write_space(pipe) == Space::A, "unif_addr_rel is written")?;
        require(is_quiet, "unif_addr is written beside this signal or an immediate")?;
        require(adds_uniform(word, pipe), "unif_addr must be written by `add unif_addr, offset, unif`")?;
        require(word.get(pipe.condition()) == condition::ALWAYS, "the write to unif_addr is conditional")?;
        require(!word.has(isa::PACK) || word.has(isa::PACK_MUL), "the write to unif_addr is packed")?;
        require(self.facts.of_first_operand(word) == Some(next_offset), "a reset does not add the next uniform's offset, loaded by ldi in this block")?;
        self.layout.address_slots.push(slot);
        (self.stream_is_lost, self.loop_needs_address) = (false, false);
        Ok(())
    }

    fn tmu_write(&mut self, word: Word, pipe: Pipe, to: u8) -> Verdict {
        let unit = usize::from(to >= address::TMU_REQUEST[1]);
        let submits = to == address::TMU_REQUEST[unit];
        if submits && self.parameters[unit] == 0 {
            return self.direct_lookup(word, pipe);
        }
        require(!reads_uniform(word), "a texture parameter is written beside a uniform read")?;
        require(self.parameters[unit] < TEXTURE_PARAMETERS, "a texture request has more than four parameters")?;
        self.parameters[unit] += 1;
        if submits {
            self.parameters[unit] = 0;
            self.layout.lookups.push(Lookup::Texture);
        }
        // The TMU takes a word of configuration from the stream with each parameter.
        self.take_uniform()
    }

    fn direct_lookup(&mut self, word: Word, pipe: Pipe) -> Verdict {
        require(word.get(isa::SIGNAL) != signal::SMALL_IMMEDIATE, "a lookup is beside a small immediate or a rotation")?;
        require(adds_uniform(word, pipe), "a lookup must be `add t0s, offset, unif`")?;
        let Some(Fact::Clamped(limit)) = self.facts.of_first_operand(word) else {
            return Err("a lookup's offset is not the result of `max t, x, 0` and `min t, t, unif` in this block");
        };
        let base = self.layout.uniform_words;
        self.layout.lookups.push(Lookup::Direct { base, limit });
        Ok(())
    }

    fn finish(mut self) -> Result<Layout, Refusal> {
        if let Some(index) = self.wide_at.filter(|_| self.layout.threaded) {
            return Err(Refusal { index, reason: "a shader that switches threads uses a register above 15" });
        }
        if self.loop_needs_address {
            self.layout.address_slots.push(self.layout.uniform_words);
            self.layout.uniform_words += 1;
        }
        Ok(self.layout)
    }
}

fn read_addresses(word: Word) -> impl Iterator<Item = u8> {
    let ports = [input::PORT_A, input::PORT_B].into_iter();
    ports.filter_map(move |port| Some(port_read(word, port)?.1))
}

fn reads_uniform(word: Word) -> bool {
    read_addresses(word).any(|address| address == address::UNIFORM)
}

fn adds_uniform(word: Word, pipe: Pipe) -> bool {
    word.mnemonic(pipe) == "add" && second_operand_is_uniform(word)
}
