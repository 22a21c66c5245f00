//! What programs written against release 0.1.0 rely on, and its own tests do not name.
//!
//! Most of this is checked by compiling it. `.ci/compat` compiles the release's own tests.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::time::Duration;

use vc4_crypto::aead::{AeadInOut, KeyInit};
use vc4_crypto::cipher::array::ArraySize;
use vc4_crypto::cipher::common::TryKeyInit;
use vc4_crypto::cipher::consts::{U12, U13, U16, U24, U32};
use vc4_crypto::cipher::{
    AlgorithmName, BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt,
    InnerIvInit, KeyIvInit, StreamCipher, StreamCipherSeek,
};
use vc4_crypto::v3d::{
    self, AccessPath, Buffer, BusAddress, Counter, Description, Gpu, Job, Options, Program, Soc,
};
use vc4_crypto::{
    AesKeySize, Ctr32BE, Ctr64BE, Ctr128BE, CtrFlavor, Device, DeviceKind, Error, GcmTagSize,
    ModeError, RsaError, Stats, Vc4Aes, Vc4Aes128, Vc4Aes128CbcDec, Vc4Aes128CbcEnc,
    Vc4Aes128CfbDec, Vc4Aes128Ctr, Vc4Aes128Gcm, Vc4Aes128Xts, Vc4Aes192, Vc4Aes192CbcDec,
    Vc4Aes192CbcEnc, Vc4Aes192CfbDec, Vc4Aes192Ctr, Vc4Aes192Gcm, Vc4Aes256, Vc4Aes256CbcDec,
    Vc4Aes256CbcEnc, Vc4Aes256CfbDec, Vc4Aes256Ctr, Vc4Aes256Gcm, Vc4Aes256Xts, Vc4AesCbcDec,
    Vc4AesCbcEnc, Vc4AesCfbDec, Vc4AesCtr, Vc4AesGcm, Vc4AesXts, Vc4Rsa, Vc4RsaPublic, XtsKeySize,
    XtsSectors,
};
use zeroize::ZeroizeOnDrop;

/// Compiles only if each type has the traits.
macro_rules! implements {
    ($($type:ty),+ => $($bounds:tt)+) => {{
        fn check<T: $($bounds)+>() {}
        $(check::<$type>();)+
    }};
}

/// A caller's generic code knows no more of the parameters than these bounds.
fn generic_ciphers<K: AesKeySize, X: XtsKeySize, F: CtrFlavor, N: ArraySize, T: GcmTagSize>() {
    implements!(
        Vc4Aes<K>, Vc4AesCtr<K, F>, Vc4AesCbcEnc<K>, Vc4AesCbcDec<K>, Vc4AesCfbDec<K>,
        Vc4AesXts<X>, Vc4AesGcm<K, N, T> => Clone + Debug + AlgorithmName + ZeroizeOnDrop
    );
    implements!(Vc4Aes<K> => KeyInit + BlockCipherEncrypt + BlockCipherDecrypt);
    implements!(
        Vc4AesCtr<K, F>, Vc4AesCbcEnc<K>, Vc4AesCbcDec<K>, Vc4AesCfbDec<K>
            => KeyIvInit + InnerIvInit<IvSize = U16>
    );
    let _ = |aes: Vc4Aes<K>| Vc4AesCtr::<K, F>::inner_iv_init(aes, &[0; 16].into());
    let _ = |aes: Vc4Aes<K>| Vc4AesCbcDec::<K>::inner_iv_init(aes, &[0; 16].into());
    implements!(Vc4AesCtr<K, F> => StreamCipher + StreamCipherSeek);
    implements!(Vc4AesCbcEnc<K> => BlockModeEncrypt<BlockSize = U16>);
    implements!(Vc4AesCbcDec<K>, Vc4AesCfbDec<K> => BlockModeDecrypt<BlockSize = U16>);
    implements!(Vc4AesXts<X> => TryKeyInit);
    implements!(Vc4AesGcm<K, N, T> => KeyInit + AeadInOut);
}

const _: fn() = generic_ciphers::<U24, U32, Ctr64BE, U13, U12>;

const _DEFAULT_PARAMETERS: () = {
    let _: fn(Vc4AesCtr<U16>) -> Vc4AesCtr<U16, Ctr128BE> = |same| same;
    let _: fn(Vc4AesGcm<U16>) -> Vc4AesGcm<U16, U12, U16> = |same| same;
};

const _TRAITS: fn() = || {
    implements!(Options, Stats => Copy + Debug + Default + Send + Sync);
    implements!(Stats, DeviceKind, ModeError, XtsSectors => Copy + Debug + Eq);
    implements!(AccessPath, Soc, BusAddress, Counter, Program => Copy + Debug + Eq);
    implements!(Job<'static> => Copy + Debug);
    implements!(BusAddress => Ord + Hash);
    implements!(AccessPath, Soc, DeviceKind => Display);
    implements!(Description => Clone + Debug + Eq);
    implements!(Error, ModeError, RsaError, v3d::Error => std::error::Error + Clone + Eq);
    implements!(
        Error, Device, Gpu, Buffer, Vc4Aes128, Vc4Aes128Ctr, Vc4Aes128CbcEnc, Vc4Aes128CbcDec,
        Vc4Aes128CfbDec, Vc4Aes128Xts, Vc4Aes128Gcm, Vc4Rsa, Vc4RsaPublic
            => Debug + Send + Sync + Unpin + 'static
    );
};

const _DRIVER: () = {
    type Result<T> = std::result::Result<T, v3d::Error>;
    type Run = unsafe fn(&Gpu, &Job<'_>, &mut [&mut Buffer]) -> Result<Duration>;

    assert!(v3d::QPUS == 12);
    let _: fn(usize, Options) -> Result<Gpu> = Gpu::open;
    let _: fn(&vc4_emu::Board, usize, Options) -> Result<Gpu> = Gpu::emulated_on;
    let _: fn(&Gpu, usize) -> Result<Buffer> = Gpu::allocate;
    let _: fn(&Gpu) -> Result<Description> = Gpu::describe;
    let _: fn(&Gpu) -> Result<()> = Gpu::start_counters;
    let _: fn(&Gpu) -> Result<Vec<Counter>> = Gpu::stop_counters;
    let _: Run = Gpu::run;
    let _: fn(&Buffer) -> BusAddress = Buffer::address;
    let _: fn(&Buffer) -> usize = Buffer::size;
    let _: fn(&Buffer, usize, &mut [u32]) -> Result<()> = Buffer::read;
    let _: fn(&mut Buffer, usize, &[u32]) -> Result<()> = Buffer::write;
    let _: fn(BusAddress) -> u32 = BusAddress::get;
    let _: fn(BusAddress, usize) -> BusAddress = BusAddress::offset;
    let _: fn(&'static [Program]) -> Job<'static> = Job::new;
    let _: fn(Job<'static>, Duration) -> Job<'static> = Job::expecting;
    let _: fn(Job<'static>, BusAddress, &'static [u32]) -> Job<'static> = Job::confirmed_by;
    let _: fn(BusAddress, BusAddress) -> Program = |code, uniforms| Program { code, uniforms };
    let _: fn(Options) -> bool = |options| options.beside_graphics;
    let _: fn(Counter) -> (&'static str, u64) = |counter| (counter.name, counter.count);
    let _: fn(Description) -> (Soc, AccessPath, u32) = |d| (d.soc, d.access_path, d.pointer_bits);
    let _: fn(Description) -> [Option<String>; 2] = |d| [d.model, d.kernel];
    let _: fn(Description) -> Option<u64> = |d| d.firmware_memory;
    let _: fn(Description) -> [Option<u32>; 2] = |d| [d.clock_hz, d.max_clock_hz];
    let _: fn(Description) -> [Option<u32>; 3] = |d| [d.revision, d.millidegrees, d.throttling];
    let _ = [AccessPath::Kms, AccessPath::Firmware, AccessPath::RootFree];
    let _ = [Soc::Bcm2835, Soc::Bcm2836, Soc::Bcm2837];
};

#[expect(unused_imports, reason = "naming them is the check")]
mod emulator {
    use vc4_emu::{
        BitFlip, Board, Config, Constant, Counters, Fault, FlipTarget, Gpu, Launch, Location,
        Memory, MemoryError, Model, Program, Registers, Report, Setup, Stalls, Stop, StopKind,
        Trace, Traffic, WordProfile, os, timing_constants,
    };
}

#[test]
fn ciphers_show_their_names_and_nothing_else() {
    let device = Device::emulated().unwrap();
    // The halves of an XTS key must differ.
    let key: Vec<u8> = (0..64).collect();
    macro_rules! shows {
        ($type:ty, $name:expr, $key_len:expr $(, $iv:expr)?) => {
            let key = key[..$key_len].try_into().unwrap();
            let cipher = <$type>::with_device(&device, key $(, $iv)?).unwrap();
            assert_eq!(format!("{cipher:?}"), format!("{} {{ .. }}", $name));
        };
    }
    macro_rules! show_their_names {
        ($key_len:expr; $($keyed:ident),+; $ctr:ident, $($chained:ident),+) => {
            $(shows!($keyed, stringify!($keyed), $key_len);)+
            $(shows!($chained, stringify!($chained), $key_len, &[0; 16].into());)+
            shows!($ctr, concat!(stringify!($ctr), "128BE"), $key_len, &[0; 16].into());
        };
    }
    show_their_names!(16; Vc4Aes128, Vc4Aes128Gcm;
        Vc4Aes128Ctr, Vc4Aes128CbcEnc, Vc4Aes128CbcDec, Vc4Aes128CfbDec);
    show_their_names!(24; Vc4Aes192, Vc4Aes192Gcm;
        Vc4Aes192Ctr, Vc4Aes192CbcEnc, Vc4Aes192CbcDec, Vc4Aes192CfbDec);
    show_their_names!(32; Vc4Aes256, Vc4Aes256Gcm;
        Vc4Aes256Ctr, Vc4Aes256CbcEnc, Vc4Aes256CbcDec, Vc4Aes256CfbDec);
    shows!(Vc4Aes128Xts, "Vc4Aes128Xts", 32);
    shows!(Vc4Aes256Xts, "Vc4Aes256Xts", 64);
    shows!(Vc4AesCtr<U16, Ctr32BE>, "Vc4Aes128Ctr32BE", 16, &[0; 16].into());
    shows!(Vc4AesCtr<U32, Ctr64BE>, "Vc4Aes256Ctr64BE", 32, &[0; 16].into());
    let shown = format!("{device:?}");
    assert_eq!(shown, "Device { kind: Emulator, strict: true }");
}

#[test]
fn a_partial_block_has_only_its_length() {
    let error = ModeError::PartialBlock { len: 17 };
    assert_eq!(format!("{error:?}"), "PartialBlock { len: 17 }");
}
