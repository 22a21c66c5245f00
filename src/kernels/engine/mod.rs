//! Runs kernels.
