//! What a shader's source says that each of its uniforms holds.
//!
//! A source declares its uniforms in order, by setting the symbol [`DECLARATION`] once for each.
//! To vc4asm that is an assignment like any other.

use super::{Layout, Lookup};

/// Its value has the kind in bits 58:56, an index in bits 47:32 and a number in bits 31:0.
pub(crate) const DECLARATION: &str = "DECLARED_UNIFORM";

/// What a launcher puts into one uniform. It has a list of values and a list of inputs, which are
/// ranges of buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniform {
    /// The launcher's value of this index.
    Value(usize),
    /// The length of an input, less `span`.
    Limit {
        /// The input's index.
        input: usize,
        /// How many bytes the lookups read from the clamped offset on.
        span: u32,
    },
    /// The start of an input in its buffer, plus `offset`. The job names that buffer's handle.
    Base {
        /// The input's index.
        input: usize,
        /// In bytes.
        offset: u32,
    },
    /// Anything: the driver replaces it with the address of the first uniform.
    Address,
}

impl Uniform {
    pub(crate) fn decode(declaration: i64) -> Option<Self> {
        let (input, number) = (usize::from((declaration >> 32) as u16), declaration as u32);
        Some(match declaration >> 56 {
            0 => Self::Value(input),
            1 => Self::Limit {
                input,
                span: number,
            },
            2 => Self::Base {
                input,
                offset: number,
            },
            3 => Self::Address,
            _ => return None,
        })
    }
}

/// A uniform, and how many words the source had emitted when it declared it.
pub(crate) type Declaration = (Uniform, usize);

/// The declared uniforms, and the address that the driver wants after a loop.
pub(crate) fn completed(declared: &[Declaration], layout: &Layout) -> Vec<Uniform> {
    let trailing = layout.address_slots.last() == Some(&declared.len());
    let uniforms = declared.iter().map(|declaration| declaration.0);
    (uniforms.chain(trailing.then_some(Uniform::Address))).collect()
}

/// The first declaration that the words contradict: the word that follows it, and what is wrong.
pub(crate) fn mismatch(declared: &[Declaration], layout: &Layout) -> Option<(usize, String)> {
    let is_base = |slot| {
        let mut lookups = layout.lookups.iter();
        lookups.any(|lookup| matches!(lookup, Lookup::Direct { base, .. } if *base == slot))
    };
    for (slot, &(uniform, index)) in declared.iter().enumerate() {
        if is_base(slot) != matches!(uniform, Uniform::Base { .. })
            || layout.address_slots.contains(&slot) != (uniform == Uniform::Address)
        {
            let problem =
                format!("uniform {slot} is declared as {uniform:?}, but is not read as one");
            return Some((index.min(layout.words - 1), problem));
        }
    }
    let (found, wanted) = (completed(declared, layout).len(), layout.uniform_words);
    let problem = || format!("the source declares {found} uniforms, but the words take {wanted}");
    (found != wanted).then(|| (layout.words - 1, problem()))
}
