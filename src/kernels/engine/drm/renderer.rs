//! Loads shaders, and submits each job with its proof.

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;
use std::{array, ptr};

use super::Drawing;
use super::targets::JobNumber;
use crate::error::Result;
use crate::kernels::engine::launcher::OTHER_PATH;
use crate::kernels::engine::{Kernel, QUAD, Stage, TILE};
use crate::v3d::drm::{Client, Draw, Job, ShaderObject, Triangle};
use crate::v3d::{self, Uncached};

pub(in crate::kernels::engine) struct Renderer {
    pub(in crate::kernels::engine) client: Client,
    triangle: Triangle,
    proof: ShaderObject,
    loaded: Vec<(&'static Kernel, ShaderObject)>,
    /// Makes job numbers that no data in a target could have foreseen.
    numbering: RandomState,
    jobs: u64,
}

impl Renderer {
    pub(in crate::kernels::engine) fn new(client: Client) -> Result<Self> {
        Ok(Self {
            triangle: triangle(&client)?,
            proof: client.load(shader!("drm/proof"))?,
            loaded: Vec::new(),
            numbering: RandomState::new(),
            jobs: 0,
            client,
        })
    }

    pub(in crate::kernels::engine) fn launch(
        &mut self,
        drawing: &Drawing,
        stage: &mut Stage,
        is_self_test: bool,
        on_start: &dyn Fn(),
    ) -> Result<Duration> {
        for &kernel in &drawing.kernels {
            if find(&self.loaded, kernel).is_none() {
                self.loaded.push((kernel, self.client.load(kernel.code)?));
            }
        }
        stage.save_proofs_in(drawing.stored())?;
        let number = self.next_number();
        let proof = drawing.tiles.end * TILE..drawing.tiles.end * TILE + QUAD;
        let draws = drawing.draws().map(|(draw, bytes)| Draw {
            shader: find(&self.loaded, &draw.shader.kernel).expect("it has just been loaded"),
            bytes,
            lookups: &draw.lookups,
            uniforms: &draw.uniforms,
        });
        let last = Draw {
            shader: &self.proof,
            bytes: proof.clone(),
            lookups: &[],
            uniforms: &number,
        };
        let (Uncached::Drm(object), mut loans) = stage.lend()? else {
            return Err(OTHER_PATH.into());
        };
        let job = Job {
            triangle: &self.triangle,
            object,
            frame: (drawing.frame.cached, drawing.frame.offset),
            tiles: drawing.tiles.start..drawing.tiles.end + 1,
            draws: &Vec::from_iter(draws.chain([last])),
            is_self_test,
        };
        let time = self.client.run(&job, &mut loans, on_start)?;
        stage.expect_proof(drawing.frame.slice(proof), number)?;
        Ok(time)
    }

    fn next_number(&mut self) -> JobNumber {
        self.jobs += 1;
        array::from_fn(|sample| self.numbering.hash_one((self.jobs, sample)) as u32)
    }
}

pub(super) fn triangle(client: &Client) -> Result<Triangle, v3d::Error> {
    Triangle::new(client, shader!("drm/vertex"), shader!("drm/coordinate"))
}

fn find<'a>(loaded: &'a [(&Kernel, ShaderObject)], kernel: &Kernel) -> Option<&'a ShaderObject> {
    let entry = loaded.iter().find(|(other, _)| ptr::eq(*other, kernel));
    entry.map(|(_, object)| object)
}
