//! The least work that goes to the GPU when a device may use the CPU instead.
//!
//! docs/performance.md has the modelled break-even sizes that these follow. The software ciphers
//! need less than half the instructions with 64-bit words, so each width has its own figures.

const KIB: usize = 1024;

/// A figure for 32-bit programs, and one for 64-bit programs.
pub(crate) type ByWidth = [usize; 2];

const THIS_WIDTH: usize = (usize::BITS >= 64) as usize;

/// How much of one kind of work a call must have to gain from a launch.
#[derive(Clone, Copy)]
pub(crate) struct BreakEven {
    pub(super) direct: Least,
    pub(super) drm: Least,
}

/// The same for one path.
#[derive(Clone, Copy)]
pub(super) struct Least {
    pub(super) requests: ByWidth,
    pub(super) bytes: ByWidth,
    /// Bytes more for each request after the first.
    pub(super) bytes_for_another: ByWidth,
}

/// A block cipher's, for each mode that is generic over it.
#[derive(Clone, Copy)]
pub(crate) struct BreakEvens {
    pub(crate) blocks: BreakEven,
    pub(crate) ctr: BreakEven,
    pub(crate) xts: BreakEven,
    /// CBC and CFB.
    pub(crate) chained_decryption: BreakEven,
}

impl BreakEvens {
    pub(crate) const AES: Self = Self {
        blocks: Least::bytes(KIB, 4 * KIB).on_drm(Least::bytes(5 * KIB, 24 * KIB)),
        // Each further stream has a key that takes a script and a pass of its own.
        ctr: (Least::bytes(KIB, 3 * KIB).and_for_another(128, 384))
            .on_drm(Least::bytes(5 * KIB, 22 * KIB).and_for_another(384, 768)),
        xts: Least::bytes(2 * KIB, 6 * KIB).on_drm(Least::bytes(8 * KIB, 40 * KIB)),
        chained_decryption: Least::bytes(KIB, 3 * KIB).on_drm(Least::bytes(4 * KIB, 19 * KIB)),
    };

    /// For a cipher whose pass takes so many slots, and whose CPU twin runs the same circuits on
    /// one lane at a time. Both processors' times grow with the slots, so only a launch's fixed
    /// cost tells such ciphers apart.
    #[cfg(feature = "iso-ciphers")]
    pub(crate) fn of_circuits(pass_slots: usize) -> Self {
        const LANE_BYTES: usize = 128;
        /// With its stalls, at 250 MHz.
        const GPU_NS_A_SLOT: usize = 18;
        /// A short call's modelled time besides its pass, on a Pi 2 and on a Pi 3.
        const CALL_NS: ByWidth = [85_000, 65_000];
        /// Assumed: the twin takes 3 instructions for a slot on that Pi 2, and 2 on that Pi 3.
        const CPU_PS_A_SLOT: ByWidth = [4000, 1700];

        let for_launches = |launches: usize| {
            let [for_32_bits, for_64_bits] = [0, 1].map(|width| {
                let gpu_ns = launches * (CALL_NS[width] / pass_slots + GPU_NS_A_SLOT);
                (1000 * gpu_ns).div_ceil(CPU_PS_A_SLOT[width]) * LANE_BYTES
            });
            Least::bytes(for_32_bits, for_64_bits)
        };
        let one_launch = for_launches(1);
        Self {
            blocks: one_launch.alone(),
            ctr: one_launch.and_for_another(LANE_BYTES, LANE_BYTES).alone(),
            // The tweaks go through the cipher first.
            xts: for_launches(2).alone(),
            chained_decryption: one_launch.alone(),
        }
    }
}

impl BreakEven {
    /// Payload and associated data.
    pub(crate) const GCM: Self = Least::bytes(KIB, 3 * KIB).on_drm(Least::bytes(6 * KIB, 35 * KIB));
    /// A pass advances every stream by one block, and takes as long for one stream as for 1,536.
    pub(crate) const CBC_ENCRYPTION: Self = Least::requests(26, 51).alone();
    /// One operation alone keeps only one QPU busy.
    pub(crate) const RSA_PUBLIC: Self = Least::requests(1, 2).on_drm(Least::requests(1, 3));
    pub(crate) const RSA_PRIVATE: Self = Least::requests(1, 1).on_drm(Least::requests(1, 1));
}

impl Least {
    /// Takes this for the direct path.
    const fn on_drm(self, drm: Self) -> BreakEven {
        BreakEven { direct: self, drm }
    }

    /// For work that only the direct path has.
    const fn alone(self) -> BreakEven {
        self.on_drm(Self::requests(usize::MAX, usize::MAX))
    }

    const fn and_for_another(self, for_32_bits: usize, for_64_bits: usize) -> Self {
        Self {
            bytes_for_another: [for_32_bits, for_64_bits],
            ..self
        }
    }

    const fn bytes(for_32_bits: usize, for_64_bits: usize) -> Self {
        Self {
            requests: [1; 2],
            bytes: [for_32_bits, for_64_bits],
            bytes_for_another: [0; 2],
        }
    }

    const fn requests(for_32_bits: usize, for_64_bits: usize) -> Self {
        Self {
            requests: [for_32_bits, for_64_bits],
            bytes: [0; 2],
            bytes_for_another: [0; 2],
        }
    }

    /// Takes the bytes of each request.
    #[inline]
    pub(super) fn is_reached(self, costs: impl Iterator<Item = usize>) -> bool {
        let (requests, bytes) = costs.fold((0, 0), |(requests, bytes): (usize, usize), cost| {
            (requests + 1, bytes.saturating_add(cost))
        });
        let others = self.bytes_for_another[THIS_WIDTH].saturating_mul(requests.saturating_sub(1));
        requests >= self.requests[THIS_WIDTH]
            && bytes.saturating_sub(others) >= self.bytes[THIS_WIDTH]
    }
}
