//! Launcher: ghash.
