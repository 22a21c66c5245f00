//! Shaders for Linux's vc4 DRM driver: what the driver accepts, and the uniforms that it expects.
//!
//! Linux reads a shader's text once, from top to bottom. A *block* starts at each branch target and
//! after each branch's delay slots, and there Linux forgets what it knew of the registers.
//! [`validate`] applies the same rules:
//!
//! | Subject | Rule |
//! | --- | --- |
//! | Signals | No `bkpt`, `loadcv`, `ldcend` or `loadam`. The text ends two words after `thrend` |
//! | Writes | None to `tmu_noswap`, `irq`, `tlbam`, `vr_addr`, `vw_addr`, `mutex` or `unif_addr_rel` |
//! | Branches | Relative, with no register and no link, and so no calls. None is in the first two words or in another's delay slots, and none leads past `thrend` |
//! | Uniforms | Before any block but the first reads one, it runs `ldi t, N` and `add unif_addr, t, unif`, where N is the next uniform's byte offset in the text's order. **So every turn of a loop sees the same uniforms** |
//! | Lookups | `max t, x, 0`, `min t, t, unif`, `add t0s, t, unif`, in one block and with the operands in this order. The clamps are unconditional, and one serves many lookups. A copy of `t` is not clamped. The lookup's word has no small immediate or rotation |
//! | Bounds | When a job is submitted, a lookup's base + limit + 4 must fit its buffer |
//!
//! A job supplies one uniform for each word that reads `unif`, in the order of the text. Linux
//! copies them into memory that nobody wipes, so none may hold a secret.
//!
//! ```
//! let program = vc4_qasm::assemble(
//!     "max r0, r0, 0\nmin r0, r0, unif\nadd t0s, r0, unif\nldtmu0\nthrend\nnop\nnop",
//! )?;
//! let layout = vc4_qasm::drm::validate(program.words()).unwrap();
//! assert_eq!(layout.lookups, [vc4_qasm::drm::Lookup::Direct { base: 1, limit: 0 }]);
//! # Ok::<(), vc4_qasm::Error>(())
//! ```

mod blocks;
mod facts;
pub(crate) mod uniforms;
mod validator;

use std::fmt;

pub use uniforms::Uniform;
pub use validator::validate;

/// The place of a shader in the graphics pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Runs for each pixel, and writes the tile buffer.
    Fragment,
    /// Runs for each vertex while a tile is rendered.
    Vertex,
    /// Runs for each vertex while triangles are sorted into tiles.
    Coordinate,
}

impl Stage {
    /// The stage of this name, in lower case.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "fragment" => Some(Self::Fragment),
            "vertex" => Some(Self::Vertex),
            "coordinate" => Some(Self::Coordinate),
            _ => None,
        }
    }
}

/// What a job must supply for a shader: a handle index for each lookup, then the uniforms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// How many uniforms follow the handle indices.
    pub uniform_words: usize,
    /// The TMU requests, in the order of the text.
    pub lookups: Vec<Lookup>,
    /// The uniforms that the driver replaces with the address of the shader's first uniform.
    pub address_slots: Vec<usize>,
    /// Whether the shader switches threads.
    pub threaded: bool,
    /// The length of the shader, up to the last delay slot of `thrend`.
    pub words: usize,
}

/// A TMU request in the text of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// A read of one word of a buffer.
    Direct {
        /// The uniform that holds an offset in the buffer. The driver adds the buffer's address.
        base: usize,
        /// The uniform that holds the most that the shader adds to the base.
        limit: usize,
    },
    /// A texture sample.
    Texture,
}

/// Why the driver would not take a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The index of the word at fault.
    pub index: usize,
    /// What is wrong.
    pub reason: &'static str,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "word {}: {}", self.index, self.reason)
    }
}

impl std::error::Error for Refusal {}

/// The outcome of a rule on one word.
type Verdict<T = ()> = Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}
