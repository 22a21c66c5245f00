//! Keeps the module in memory once it is loaded.

fn main() {
    // `vc4-crypto` has process-wide state, and perhaps a thread that serves another instance of the
    // provider. Both must survive OpenSSL's `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
