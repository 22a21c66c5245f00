//! The least work for which the GPU beats assembly code on the CPU.

use crate::kernels::engine::Path;
use crate::v3d::Soc;

const KIB: usize = 1024;
const NEVER: usize = usize::MAX;

/// The least work that is quicker on the GPU than in OpenSSL's assembly code on one core.
///
/// This is for programs that have such code at hand. It is several times as fast as the
/// constant-time fallback, so these sizes lie above those at which a device launches. They follow
/// the modelled time of whole calls with AES-128, and OpenSSL's published speeds on the quickest
/// board with the same chip. `usize::MAX` means that no amount gains.
///
/// ```
/// if let Some(gains) = vc4_crypto::Device::shared()?.gains() {
///     println!("GCM gains from {} bytes a call", gains.gcm);
/// }
/// # Ok::<(), vc4_crypto::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gains {
    /// Bytes in one call of ECB, or of CBC or CFB decryption.
    pub blocks: usize,
    /// Bytes in one call of CTR.
    pub ctr: usize,
    /// Bytes after which a CTR stream gains in shorter calls too, from keystream computed ahead.
    pub ctr_stream: usize,
    /// Bytes in each of those calls.
    pub ctr_stream_call: usize,
    /// Bytes in one call of XTS.
    pub xts: usize,
    /// Bytes in one call of GCM.
    pub gcm: usize,
    /// Private RSA operations under way at once.
    pub rsa_private: usize,
}

impl Gains {
    pub(crate) fn on(soc: Soc, path: Path) -> Self {
        // `cargo xtask gains` prints the break-even sizes. One RSA operation is no quicker on the GPU
        // than on a Cortex-A53, so there it takes more of them than there are cores.
        let ([blocks, ctr, xts, gcm], rsa_private) = match (soc, path) {
            (Soc::Bcm2835 | Soc::Bcm2836, Path::Direct) => ([8, 8, 12, 8], 1),
            (Soc::Bcm2835 | Soc::Bcm2836, Path::Drm) => ([32, 48, 96, 72], 1),
            (Soc::Bcm2837, Path::Direct) => ([16, 24, 32, 16], 5),
            (Soc::Bcm2837, Path::Drm) => ([512, 256, NEVER, 512], 5),
        };
        Self {
            blocks: blocks.saturating_mul(KIB),
            ctr: ctr.saturating_mul(KIB),
            // By then, the first short launches cost little beside what has gone before.
            ctr_stream: ctr.saturating_mul(16 * KIB),
            ctr_stream_call: 2 * KIB,
            xts: xts.saturating_mul(KIB),
            gcm: gcm.saturating_mul(KIB),
            rsa_private,
        }
    }
}
