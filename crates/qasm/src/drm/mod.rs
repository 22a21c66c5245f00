//! Shaders for Linux's vc4 DRM driver: what the driver accepts, and the uniforms that it expects.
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
