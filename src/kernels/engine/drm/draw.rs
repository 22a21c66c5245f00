//! A fragment shader, and one use of it.

use crate::kernels::engine::{Kernel, Region};
use crate::v3d::drm::Source;

/// A kernel of the DRM path. `fragment_shader!` makes one.
pub(crate) struct Shader {
    pub(crate) kernel: Kernel,
    /// What its source says of each uniform, in the order of its text.
    pub(crate) uniforms: &'static [Declared],
}

/// Where a uniform comes from.
pub(crate) enum Declared {
    /// The draw's value of this index.
    Value(usize),
    /// The last offset in an input from which `span` bytes can be read.
    Limit { input: usize, span: u32 },
    /// The address of a byte of an input, for one lookup.
    Base { input: usize, offset: u32 },
    /// The address of the uniforms themselves, which Linux fills in.
    Address,
}

/// One shader over consecutive quads.
pub(crate) struct Draw {
    pub(super) shader: &'static Shader,
    pub(super) output: Region,
    pub(super) lookups: Vec<Source>,
    pub(super) uniforms: Vec<u32>,
    pub(super) slots: u32,
}

impl Draw {
    /// `output` is whole quads of a target, and one invocation takes `slots`, stalls included.
    /// **No value may be secret**, since Linux keeps a copy that nobody wipes.
    ///
    /// Panics if the shader declares a value or an input that is missing, or too short.
    pub(crate) fn new(
        shader: &'static Shader,
        output: Region,
        inputs: &[Region],
        values: &[u32],
        slots: u32,
    ) -> Self {
        let mut lookups = Vec::new();
        let word = |declared: &Declared| match *declared {
            Declared::Value(index) => values[index],
            Declared::Limit { input, span } => {
                let input: Region = inputs[input];
                input.slice(span as usize..input.len()).len() as u32
            }
            Declared::Base { input, offset } => {
                let input: Region = inputs[input];
                lookups.push(input.cached);
                input.slice(offset as usize..input.len()).offset as u32
            }
            Declared::Address => 0,
        };
        let uniforms = shader.uniforms.iter().map(word).collect();
        Self {
            shader,
            output,
            lookups,
            uniforms,
            slots,
        }
    }
}
