//! OpenSSL on one core of real boards, as others measured it.
//!
//! | Source | Where | System |
//! | --- | --- | --- |
//! | sbc-bench | ThomasKaiser/sbc-bench, `results/`: 3MGN, 3Njz, 1iFf, 3E85 | OpenSSL 1.1. It times only CBC encryption, which stands in for ECB |
//! | Finnie | rfinnie/jekyll-finnie, `_posts/2015-02-21-raspberry-pi-2-ubuntu-raspbian-benchmarks.md` | OpenSSL 1.0.1 |
//! | Rixen | Rixen 2019, *SIMD processing of AES on the Raspberry Pi's GPU*, table 5.1 | OpenSSL 1.1.0 |
//! | aesbench | lelegard/aesbench, `results/arm-rpi3-cortex-a53-linux.txt` | OpenSSL 3.0.11 with NEON |
//! | cryptobench | lelegard/cryptobench, `reports/210-raspberrypi3-cortex-a53-linux.txt` | OpenSSL 3.0.9 without NEON |
//! | OpenSSL's source | `crypto/aes/asm/vpaes-armv8.pl` | 17.5 cycles a byte on a Cortex-A53, taken at 1200 MHz |

use super::boards::{Board, PI_1, PI_2, PI_3, ZERO, ZERO_2};

pub(super) struct Published {
    pub(super) board: &'static Board,
    pub(super) row: &'static str,
    /// MB/s or operations a second.
    pub(super) speed: f64,
    /// A source in the table above.
    pub(super) source: &'static str,
}

const fn figure(
    board: &'static Board,
    row: &'static str,
    speed: f64,
    source: &'static str,
) -> Published {
    Published {
        board,
        row,
        speed,
        source,
    }
}

/// For three boards the only AES figure is CBC encryption, which stands in for ECB.
pub(super) const OPENSSL: &[Published] = &[
    figure(&PI_1, "aes128-ecb-encrypt", 15.4, "sbc-bench, CBC"),
    figure(&PI_1, "aes256-ecb-encrypt", 11.7, "sbc-bench, CBC"),
    figure(&PI_1, "rsa1024-private", 88.9, "Finnie"),
    figure(&PI_1, "rsa2048-private", 13.6, "Finnie"),
    figure(&PI_1, "rsa4096-private", 1.9, "Finnie"),
    figure(&PI_1, "rsa2048-public", 440.0, "Finnie"),
    figure(&ZERO, "aes128-ecb-encrypt", 22.2, "sbc-bench, CBC"),
    figure(&ZERO, "aes256-ecb-encrypt", 17.1, "sbc-bench, CBC"),
    figure(&PI_2, "aes128-ecb-encrypt", 22.4, "Rixen"),
    figure(
        &PI_2,
        "aes128-cbc-encrypt-many-keys",
        23.4,
        "sbc-bench, one key",
    ),
    figure(&PI_2, "rsa1024-private", 147.1, "Finnie"),
    figure(&PI_2, "rsa2048-private", 22.2, "Finnie"),
    figure(&PI_2, "rsa4096-private", 3.0, "Finnie"),
    figure(&PI_2, "rsa2048-public", 721.0, "Finnie"),
    figure(
        &ZERO_2,
        "aes128-ecb-encrypt",
        39.6,
        "sbc-bench, CBC, 32-bit",
    ),
    figure(
        &ZERO_2,
        "aes256-ecb-encrypt",
        29.9,
        "sbc-bench, CBC, 32-bit",
    ),
    figure(&PI_3, "aes128-ecb-encrypt", 50.6, "aesbench"),
    figure(&PI_3, "aes128-ctr", 68.6, "OpenSSL's source"),
    figure(&PI_3, "aes128-xts-encrypt", 63.6, "aesbench"),
    figure(&PI_3, "aes128-cbc-decrypt", 57.9, "aesbench"),
    figure(&PI_3, "aes128-gcm-encrypt", 44.4, "aesbench"),
    figure(
        &PI_3,
        "aes128-cbc-encrypt-many-keys",
        49.0,
        "aesbench, one key",
    ),
    figure(&PI_3, "aes256-xts-encrypt", 46.5, "aesbench"),
    figure(&PI_3, "aes256-gcm-encrypt", 35.4, "aesbench"),
    figure(&PI_3, "rsa2048-private", 37.4, "cryptobench, 32-bit"),
    figure(&PI_3, "rsa4096-private", 5.3, "cryptobench, 32-bit"),
    figure(&PI_3, "rsa2048-public", 1328.0, "cryptobench, 32-bit"),
];
