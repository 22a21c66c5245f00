//! The host's side of shaders/frames, which the launchers of all block ciphers share.

pub(super) mod layout;
pub(super) mod passes;
pub(super) mod placement;
pub(super) mod self_test;
pub(super) mod tweaks;
