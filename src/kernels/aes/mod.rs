//! Launcher: aes.
