//! The engine's part for the DRM path, where a launch is a job of draws into a *target*.
//!
//! A target is linear memory. Each quad of lanes writes 64 bytes of it, and knows which from its
//! coordinates; shaders/drm/fragment.qinc has the layout.

mod draw;
mod jobs;
mod probe;
mod renderer;
mod sketchpad;
mod targets;
mod waves;

pub(crate) use self::draw::{Declared, Draw, Shader};
pub(super) use self::jobs::Drawing;
pub(crate) use self::jobs::INVOCATION;
pub(crate) use self::probe::DRM_PROBE;
pub(super) use self::renderer::Renderer;
pub use self::sketchpad::{Sketchpad, Stroke};
pub(super) use self::targets::Targets;
pub(crate) use self::waves::Waves;
