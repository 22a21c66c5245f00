//! The engine's promises to the launchers of the DRM path, shown with the probe.
