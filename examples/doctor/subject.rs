//! The board under examination, and the emulated one that stands beside it.

use vc4_crypto::Device;
use vc4_crypto::v3d::{self, AccessPath, Gpu, Options, RegisterDump, Soc, Survey};
use vc4_emu::{Board, Model, Setup};

#[derive(Clone)]
pub(crate) enum Subject {
    ThisBoard,
    Emulated(Board),
}

impl Subject {
    pub(crate) fn survey(&self) -> Survey {
        match self {
            Self::ThisBoard => Survey::take(),
            Self::Emulated(board) => Survey::emulated_on(board),
        }
    }

    pub(crate) fn registers(&self) -> Result<RegisterDump, v3d::Error> {
        match self {
            Self::ThisBoard => RegisterDump::take(),
            Self::Emulated(board) => RegisterDump::emulated_on(board),
        }
    }

    pub(crate) fn open_gpu(&self, memory: usize) -> Result<Gpu, v3d::Error> {
        match self {
            Self::ThisBoard => Gpu::open(memory, Options::default()),
            Self::Emulated(board) => Gpu::emulated_on(board, memory, Options::default()),
        }
    }

    /// A strict device, so that every figure comes from the GPU.
    pub(crate) fn open_device(&self) -> vc4_crypto::Result<Device> {
        match self {
            Self::ThisBoard => Device::open(),
            Self::Emulated(board) => Device::emulated_on(board),
        }
    }

    pub(crate) fn is_emulated(&self) -> bool {
        matches!(self, Self::Emulated(_))
    }

    /// What its figures are called. Only a real board's are measured.
    pub(crate) fn origin(&self) -> &'static str {
        if self.is_emulated() {
            "emulated"
        } else {
            "measured"
        }
    }

    /// How often a timed run is repeated, to find one that nothing disturbed.
    pub(crate) fn repeats(&self) -> u32 {
        if self.is_emulated() { 0 } else { 4 }
    }
}

/// The emulator's nearest model.
pub(crate) fn model_of(survey: &Survey) -> Model {
    let is_zero = survey.model.iter().any(|name| name.contains("Zero"));
    match (survey.soc, is_zero) {
        (Some(Soc::Bcm2835), false) => Model::Pi1,
        (Some(Soc::Bcm2835), true) => Model::Zero,
        (Some(Soc::Bcm2836), _) => Model::Pi2,
        (_, true) => Model::Zero2,
        _ => Model::Pi3,
    }
}

/// A new emulated board of the same model that launches in the same way. It gives the modelled figures.
pub(crate) fn twin(survey: &Survey) -> Subject {
    let setup = match survey.access_path {
        Ok(AccessPath::RootFree) => Setup::RootFree,
        _ => Setup::Stock,
    };
    Subject::Emulated(Board::new(model_of(survey), setup))
}
