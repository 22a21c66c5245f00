//! The two paths to the GPU, and the choice between them.

use std::str::FromStr;
use std::sync::Arc;
use std::{env, fmt};

use super::drm::Client;
use super::sys::{self, System};
use super::{Error, Gpu, Heap, Options, Result, Soc, Uncached};
use crate::error;
use crate::logging::note;

const VARIABLE: &str = "VC4_CRYPTO_PATH";

/// Which path a `Device` takes to the GPU. It parses from and prints as `auto`, `direct` or `drm`.
///
/// ```
/// use vc4_crypto::Device;
/// use vc4_crypto::v3d::{AccessPath, Options, PathChoice};
///
/// let mut options = Options::default();
/// options.path = PathChoice::Drm;
/// # #[cfg(feature = "emulator")]
/// # let device = Device::emulated_with(&vc4_emu::Board::default(), options)?;
/// # #[cfg(not(feature = "emulator"))]
/// let device = Device::open_with(options)?;
/// assert_eq!(device.describe()?.unwrap().access_path, AccessPath::Drm);
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PathChoice {
    /// What `VC4_CRYPTO_PATH` names. If that is unset or `auto`: the direct path where it is
    /// allowed and free, and else the DRM path.
    #[default]
    Auto,
    /// The quickest, for one process at a time. On a stock system it needs root and no desktop.
    Direct,
    /// Through Linux's vc4 driver, for any number of processes of the group `render`, beside a
    /// desktop. It has AES, GCM and RSA, but not CBC encryption of many streams.
    Drm,
}

impl PathChoice {
    /// The choice that `VC4_CRYPTO_PATH` names, or `Auto` if that variable is unset.
    pub fn from_env() -> error::Result<Self> {
        env::var_os(VARIABLE).map_or(Ok(Self::Auto), |name| name.to_string_lossy().parse())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Direct => "direct",
            Self::Drm => "drm",
        }
    }
}

impl FromStr for PathChoice {
    type Err = error::Error;

    fn from_str(name: &str) -> error::Result<Self> {
        let mut choices = [Self::Auto, Self::Direct, Self::Drm].into_iter();
        let choice = choices.find(|choice| choice.name() == name);
        choice.ok_or_else(|| error::Error::UnknownPath { name: name.into() })
    }
}

impl fmt::Display for PathChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The path that was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Path {
    Direct,
    Drm,
}

/// The GPU, by either path.
pub(crate) enum Opened {
    Direct(Gpu),
    Drm(Client),
}

impl Opened {
    /// Like [`Gpu::open`], by the path of the options.
    pub(crate) fn native(memory: usize, options: Options) -> Result<Self> {
        Self::on(sys::native, memory, options)
    }

    #[cfg(feature = "emulator")]
    pub(crate) fn emulated(
        board: &vc4_emu::Board,
        memory: usize,
        options: Options,
    ) -> Result<Self> {
        Self::on(|| Ok(Box::new(board.start_process())), memory, options)
    }

    fn on(
        system: impl Fn() -> Result<Box<dyn System>>,
        memory: usize,
        options: Options,
    ) -> Result<Self> {
        let direct = || Gpu::open_on(system()?, memory, options).map(Self::Direct);
        let drm = || Client::open(system()?, options.cached_memory).map(Self::Drm);
        match options.path {
            PathChoice::Direct => direct(),
            PathChoice::Drm => drm(),
            PathChoice::Auto => {
                let direct = direct();
                direct_or_drm(
                    direct.inspect_err(|error| note!(Info, "no direct path: {error}")),
                    drm,
                )
            }
        }
    }

    pub(crate) fn soc(&self) -> Result<Soc> {
        match self {
            Self::Direct(gpu) => Ok(gpu.0.session()?.soc),
            Self::Drm(client) => Ok(client.soc),
        }
    }

    pub(crate) fn allocate(&self, len: usize) -> Result<Uncached> {
        match self {
            Self::Direct(gpu) => {
                let mut buffer = gpu.allocate(len)?;
                buffer.skip_wipe_on_drop();
                Ok(Uncached::Direct(buffer))
            }
            Self::Drm(client) => client.allocate(len).map(Uncached::Drm),
        }
    }

    /// Where cached buffers come from, if the options and the system allow any.
    pub(crate) fn heap(&self) -> Option<Arc<Heap>> {
        match self {
            Self::Direct(gpu) => gpu.heap(),
            Self::Drm(client) => client.heap(),
        }
    }
}

/// Tries DRM if the direct path is forbidden or taken, but not if the board is at fault.
pub(super) fn direct_or_drm<T>(direct: Result<T>, drm: impl FnOnce() -> Result<T>) -> Result<T> {
    match direct {
        Err(
            direct @ (Error::PermissionDenied { .. }
            | Error::NoMailbox
            | Error::GraphicsInUse { .. }
            | Error::Busy
            | Error::GpuMemory { .. }),
        ) => drm().map_err(|drm| both(direct, drm)),
        outcome => outcome,
    }
}

/// Programs tell a lack of permission or a busy GPU by the variant, so these keep theirs.
fn both(direct: Error, drm: Error) -> Error {
    let denied = |tried, remedy| Error::PermissionDenied { tried, remedy };
    match (direct, drm) {
        (_, Error::Busy) => Error::Busy,
        (Error::PermissionDenied { tried, .. }, Error::PermissionDenied { tried: node, .. }) => {
            denied(
                format!("for the direct path, {tried}; for the DRM path, {node}"),
                "join the group `render` (`sudo usermod -aG render $USER`) and log in again for \
                 the DRM path, or run as root for either",
            )
        }
        (Error::PermissionDenied { tried, remedy }, drm @ Error::NoRenderNode) => denied(
            format!("for the DRM path, {drm}. For the direct path, {tried}"),
            remedy,
        ),
        (direct @ (Error::Busy | Error::GpuMemory { .. }), Error::NoRenderNode) => direct,
        (direct, drm) => Error::NeitherPath {
            direct: Box::new(direct),
            drm: Box::new(drm),
        },
    }
}
