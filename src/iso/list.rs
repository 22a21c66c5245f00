// The one list of the ciphers. The library, build.rs, the tests, the benchmark, the doctor and xtask
// each include it under a `ciphers!` macro of their own.
//
// An entry is a folder, its type that implements `Cipher`, its `Slicing`, and its public types.
// Sizes are in bytes, and `lengths` are those of the keys that a slice may hold. `row` starts the
// names of the type's rows in the speed tables.
ciphers! {
    des::Des in Halves {
        /// DES (FIPS 46-3), **for old data only**: its 56-bit key can be found by search.
        ///
        /// Parity bits are ignored, and weak keys are accepted. XTS needs a longer block:
        ///
        /// ```compile_fail,E0277
        /// fn wipe_disk(_: &vc4_crypto::Vc4Xts<vc4_crypto::Vc4Des>) {}
        /// ```
        Vc4Des { block: U8, key: U8, lengths: 8..=8, row: "des" }
        /// Triple DES with two keys (SP 800-67), **for old data only**.
        Vc4TdesEde2 { block: U8, key: U16, lengths: 16..=16, row: "tdes2" }
        /// Triple DES with three keys (SP 800-67), **for old data only**.
        Vc4TdesEde3 { block: U8, key: U24, lengths: 24..=24, row: "tdes" }
    }

    camellia::Camellia in Columns {
        /// Camellia (RFC 3713) with a 128-bit key.
        ///
        /// ```
        /// use vc4_crypto::{Device, Vc4Camellia128, Vc4Xts, XtsSectors};
        ///
        /// let key = std::array::from_fn(|i| i as u8).into();
        /// let xts = Vc4Xts::<Vc4Camellia128>::with_device(&Device::shared()?, &key)?;
        /// let mut disk = vec![0; 8 * 512];
        /// xts.try_encrypt(XtsSectors::plain64(512, 0), &mut disk)?;
        /// xts.try_decrypt(XtsSectors::plain64(512, 0), &mut disk)?;
        /// assert_eq!(disk, [0; 8 * 512]);
        /// # Ok::<(), vc4_crypto::Error>(())
        /// ```
        Vc4Camellia128 { block: U16, key: U16, lengths: 16..=16, row: "camellia128" }
        /// Camellia (RFC 3713) with a 192-bit key.
        Vc4Camellia192 { block: U16, key: U24, lengths: 24..=24, row: "camellia192" }
        /// Camellia (RFC 3713) with a 256-bit key.
        Vc4Camellia256 { block: U16, key: U32, lengths: 32..=32, row: "camellia256" }
    }

    seed::Seed in Columns {
        /// SEED (RFC 4269).
        Vc4Seed { block: U16, key: U16, lengths: 16..=16, row: "seed" }
    }

    clefia::Clefia in Columns {
        /// CLEFIA (RFC 6114) with a 128-bit key.
        Vc4Clefia128 { block: U16, key: U16, lengths: 16..=16, row: "clefia128" }
        /// CLEFIA (RFC 6114) with a 192-bit key.
        Vc4Clefia192 { block: U16, key: U24, lengths: 24..=24, row: "clefia192" }
        /// CLEFIA (RFC 6114) with a 256-bit key.
        Vc4Clefia256 { block: U16, key: U32, lengths: 32..=32, row: "clefia256" }
    }

    present::Present in Halves {
        /// PRESENT (Bogdanov et al., CHES 2007) with an 80-bit key.
        Vc4Present80 { block: U8, key: U10, lengths: 10..=10, row: "present80" }
        /// PRESENT (Bogdanov et al., CHES 2007) with a 128-bit key.
        Vc4Present128 { block: U8, key: U16, lengths: 16..=16, row: "present128" }
    }

    misty1::Misty1 in Halves {
        /// MISTY1 (RFC 2994).
        Vc4Misty1 { block: U8, key: U16, lengths: 16..=16, row: "misty1" }
    }

    hight::Hight in Halves {
        /// HIGHT (Hong et al., CHES 2006).
        Vc4Hight { block: U8, key: U16, lengths: 16..=16, row: "hight" }
    }

    cast5::Cast5 in Words {
        /// CAST5, or CAST-128 (RFC 2144), **for old data only**.
        ///
        /// The constructors that take a slice accept keys of 5 to 16 bytes. Any Pi's CPU is faster
        /// with tables than this is on the GPU: the gain is constant time.
        Vc4Cast5 { block: U8, key: U16, lengths: 5..=16, row: "cast5" }
    }
}
