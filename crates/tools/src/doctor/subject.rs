//! The board under examination, and the emulated one that stands beside it.

use vc4_crypto::v3d::{self, AccessPath, Gpu, Options, PathChoice, RegisterDump, Soc, Survey};
use vc4_crypto::{Device, Sketchpad};
use vc4_emu::{Board, Model, Setup};

#[derive(Clone)]
pub(crate) struct Subject {
    /// `None` for the board that this program runs on.
    pub(crate) emulated: Option<Board>,
    pub(crate) options: Options,
}

impl Subject {
    pub(crate) fn survey(&self) -> Survey {
        (self.emulated.as_ref()).map_or_else(Survey::take, Survey::emulated_on)
    }

    pub(crate) fn registers(&self) -> Result<RegisterDump, v3d::Error> {
        (self.emulated.as_ref()).map_or_else(RegisterDump::take, RegisterDump::emulated_on)
    }

    pub(crate) fn open_gpu(&self, memory: usize) -> Result<Gpu, v3d::Error> {
        match &self.emulated {
            None => Gpu::open(memory, self.options),
            Some(board) => Gpu::emulated_on(board, memory, self.options),
        }
    }

    pub(crate) fn open_sketchpad(&self) -> Result<Sketchpad, v3d::Error> {
        (self.emulated.as_ref()).map_or_else(Sketchpad::open, Sketchpad::emulated_on)
    }

    pub(crate) fn is_on_drm(&self) -> bool {
        self.options.path == PathChoice::Drm
    }

    /// A strict device, so that every figure comes from the GPU.
    pub(crate) fn open_device(&self) -> vc4_crypto::Result<Device> {
        match &self.emulated {
            None => Device::open_with(self.options),
            Some(board) => Device::emulated_with(board, self.options),
        }
    }

    /// A new emulated board of the same model and access path, for the modelled figures.
    pub(crate) fn twin(&self, survey: &Survey) -> Self {
        let setup = match survey.access_path {
            _ if self.is_on_drm() => Setup::StockUser,
            Ok(AccessPath::RootFree) => Setup::RootFree,
            _ => Setup::Stock,
        };
        Self {
            emulated: Some(Board::new(model_of(survey), setup)),
            options: self.options,
        }
    }

    pub(crate) fn is_emulated(&self) -> bool {
        self.emulated.is_some()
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
