//! The board around the GPU.
