//! The V3D block.
