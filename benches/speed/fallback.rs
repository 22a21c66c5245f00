//! The CPU fallback and the crates that it stands in for, doing the same AES-128 calls.
//!
//! A new IV costs us seven atomic operations, on reference counts and statistics. For 64 bytes,
//! that leaves 0.83 of the speed of a `ctr` that borrows its cipher, or that is built without the
//! `zeroize` feature which this crate turns on in `aes`. Ratios also vary between builds, with what
//! the compiler inlines of `aes`.

use aes::Aes128;
use aes_gcm::Aes128Gcm;
use vc4_crypto::aead::{AeadInOut, Nonce};
use vc4_crypto::cipher::consts::U16;
use vc4_crypto::cipher::{Array, InnerIvInit, KeyInit, KeyIvInit, StreamCipher};
use vc4_crypto::{Device, Result, Vc4Aes128, Vc4Aes128Ctr, Vc4Aes128Gcm};

pub const SIZES: [usize; 3] = [64, 16 << 10, 2 << 20];

const KEY: Array<u8, U16> = Array([1; 16]);
const IV: Array<u8, U16> = Array([2; 16]);

/// Works in place on a buffer that starts as zeros, and keeps what the last call left in it.
pub type Call = Box<dyn FnMut(&mut [u8])>;

/// Each case for buffers of `len` bytes: its name, our call, and RustCrypto's.
pub fn cases(len: usize) -> Result<[(&'static str, Call, Call); 4]> {
    let (key, iv) = (&KEY, &IV);
    let (ours, theirs) = (
        Vc4Aes128::with_device(&Device::cpu(), key)?,
        Aes128::new(key),
    );
    let (our_gcm, their_gcm) = (Vc4Aes128Gcm::from(ours.clone()), Aes128Gcm::new(key));
    Ok([
        (
            "ctr stream",
            stream(Vc4Aes128Ctr::inner_iv_init(ours.clone(), iv)),
            stream(ctr::Ctr128BE::<Aes128>::new(key, iv)),
        ),
        (
            "ctr new iv",
            messages(move || Vc4Aes128Ctr::inner_iv_init(ours.clone(), iv)),
            messages(move || {
                ctr::Ctr128BE::from_core(ctr::CtrCore::inner_iv_init(theirs.clone(), iv))
            }),
        ),
        (
            "gcm encrypt",
            seal(our_gcm.clone()),
            seal(their_gcm.clone()),
        ),
        ("gcm decrypt", open(our_gcm, len), open(their_gcm, len)),
    ])
}

fn stream(mut ctr: impl StreamCipher + 'static) -> Call {
    Box::new(move |data| ctr.apply_keystream(data))
}

fn messages<S: StreamCipher>(start: impl Fn() -> S + 'static) -> Call {
    Box::new(move |data| start().apply_keystream(data))
}

fn seal<A: AeadInOut + 'static>(gcm: A) -> Call {
    Box::new(move |data| {
        let tag = gcm.encrypt_inout_detached(&Nonce::<A>::default(), &[], data.into());
        std::hint::black_box(tag.expect("the message is short enough"));
    })
}

/// Under one nonce, zeros and the keystream decrypt to each other, so no call needs fresh input.
fn open<A: AeadInOut + 'static>(gcm: A, len: usize) -> Call {
    let (nonce, mut buffer) = (Nonce::<A>::default(), vec![0; len]);
    let mut tags = [(); 2].map(|()| {
        let tag = gcm.encrypt_inout_detached(&nonce, &[], buffer.as_mut_slice().into());
        tag.expect("the message is short enough")
    });
    Box::new(move |data| {
        tags.swap(0, 1);
        gcm.decrypt_inout_detached(&nonce, &[], data.into(), &tags[0])
            .expect("the tag is right");
    })
}
