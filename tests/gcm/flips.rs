//! A flipped bit may spoil one call, but never a key.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_crypto::Error;
use vc4_crypto::cipher::consts::U16;
use vc4_emu::{BitFlip, Fault, FlipTarget};

use crate::case::*;
use crate::support::*;

/// Both launches of a first call for this many bytes have five QPUs, and last this many slots.
const LEN: usize = 2100;
const QPUS: u32 = 5;
const SLOTS: u32 = 4500;

fn random_flip(rng: &mut impl Rng) -> Fault {
    let mut below = |limit: u32| rng.next_u32() % limit;
    let [program, index] = [QPUS, 32].map(|limit| below(limit) as usize);
    // Element 0 has the most say: it steers, and gives H.
    let element = (below(2) * below(16)) as usize;
    let targets = [
        FlipTarget::Accumulator {
            program,
            index: index % 6,
            element,
        },
        FlipTarget::RegfileA {
            program,
            index,
            element,
        },
        FlipTarget::RegfileB {
            program,
            index,
            element,
        },
    ];
    let (slot, target, bit) = (below(SLOTS).into(), targets[below(3) as usize], below(32));
    Fault::BitFlip(BitFlip { slot, target, bit })
}

#[test]
fn no_flip_in_a_first_call_outlives_it() {
    let open = || {
        let (board, device) = board_and_device();
        // A flip in a count would otherwise keep the emulator busy for long.
        board.with_gpu(|gpu| gpu.set_config(gpu.config().slot_budget(100_000)));
        (board, device)
    };
    let (mut board, mut device) = open();
    let (mut rng, mut caught, mut spoiled_calls) = (ChaCha8Rng::seed_from_u64(1), 0, 0);
    for round in 0..240 {
        let key = random_bytes(round, 16);
        let cases = [Case::with_key(&key, (12, 0, LEN), round)];
        let gcm = cipher_with::<U16>(&device, &key);
        // The first launch makes the powers, and the second uses them.
        let launch = usize::from(round % 4 == 3);
        board.inject_after(launch, random_flip(&mut rng));
        let (tag, _) = encrypt_all(&gcm, &cases).remove(0);
        match tag {
            Ok(tag) if tag == cases[0].tag => {}
            Ok(_) => {
                assert_eq!(launch, 1, "wrong powers were used in round {round}");
                spoiled_calls += 1;
            }
            Err(Error::WrongResult) => caught += 1,
            // The flip hit an address or a count, which costs the device.
            Err(Error::Gpu(_)) => {
                (board, device) = open();
                continue;
            }
            Err(error) => panic!("{error}"),
        }
        // This needs no more powers than the first call made, and uses many more of them.
        check_encryption(&gcm, &[Case::with_key(&key, (12, 0, 16_384), round)]);
    }
    assert!(
        caught > 20 && spoiled_calls > 0,
        "{caught}, {spoiled_calls}"
    );
}
