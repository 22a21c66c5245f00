//! Launcher: rsa.
