//! `Vc4Buffer`: the results are those of the reference crates, and the host copies no payload.

use aes::Aes128;
use aes_gcm::Aes128Gcm;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use vc4_crypto::aead::{AeadInOut, KeyInit};
use vc4_crypto::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use vc4_crypto::v3d::{CachedMemory, Options};
use vc4_crypto::{
    Device, Error, GcmRecord, ModeError, Pending, Result, Vc4Aes128Ctr, Vc4Aes128Gcm, Vc4Aes128Xts,
    Vc4Buffer, XtsSectors,
};
use vc4_emu::{Board, Fault};

const KEY: [u8; 16] = [0x2b; 16];
const TWEAK_KEY: [u8; 16] = [0x7e; 16];
const KIB: usize = 1024;
/// More than one batch.
const LONG: usize = 800 * KIB;

struct Rig {
    board: Board,
    device: Device,
}

impl Rig {
    fn new() -> Self {
        let (board, mut options) = (Board::default(), Options::default());
        options.cached_memory = CachedMemory::Always;
        let device = Device::emulated_with(&board, options).unwrap();
        Self { board, device }
    }

    /// Runs a call on a buffer of `input`. Gives the buffer's bytes, and whether the host copied them.
    fn run<T>(
        &self,
        input: &[u8],
        call: impl FnOnce(Vc4Buffer) -> (Vc4Buffer, T),
    ) -> (Vec<u8>, T, bool) {
        let mut buffer = Vc4Buffer::new(&self.device, input.len() + 100);
        assert!(buffer.is_zero_copy());
        buffer.fill(0xee);
        buffer.resize(input.len());
        buffer.copy_from_slice(input);
        let launches = self.device.stats().launches;
        let ((buffer, result), traffic) = self.board.measure_traffic(|| call(buffer));
        assert!(self.device.stats().launches > launches);
        // Long data is copied through cached memory, which self-tests never use.
        let was_copied = traffic.cached_written > 0;
        (buffer.to_vec(), result, was_copied)
    }

    /// The same for a call in its two forms, which must agree.
    fn run_both<T: PartialEq>(
        &self,
        input: &[u8],
        blocking: impl FnOnce(&mut Vc4Buffer) -> T,
        start: impl FnOnce(Vc4Buffer) -> Pending<(Vc4Buffer, T)>,
    ) -> (Vec<u8>, T, bool) {
        let found = self.run(input, |mut data| {
            let result = blocking(&mut data);
            (data, result)
        });
        assert!(found == self.run(input, |data| start(data).wait()));
        found
    }

    fn assert_clean(self) {
        drop(self.device);
        let board = &self.board;
        let found = [board.violations(), board.residue(), board.resources()];
        assert_eq!(found.concat(), [""; 0]);
    }
}

fn random(len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    ChaCha8Rng::seed_from_u64(len as u64).fill_bytes(&mut bytes);
    bytes
}

fn our_ctr(device: &Device, counter: u128) -> Vc4Aes128Ctr {
    Vc4Aes128Ctr::with_device(device, &KEY.into(), &counter.to_be_bytes().into()).unwrap()
}

fn reference_ctr(counter: u128, position: usize, input: &[u8]) -> Vec<u8> {
    let mut ctr = ctr::Ctr128BE::<Aes128>::new(&KEY.into(), &counter.to_be_bytes().into());
    let mut output = input.to_vec();
    ctr.seek(position);
    ctr.apply_keystream(&mut output);
    output
}

#[test]
fn ctr_at_any_counter() {
    let rig = Rig::new();
    for (counter, position, len, copies) in [
        (0, 0, 64 * KIB, false),
        (7, 32, 64 * KIB + 1, false),
        // The counter's last two bytes carry inside a lane, and at the start of one.
        (0xfff8, 0, 64 * KIB, false),
        (0xf001, 0, 64 * KIB, false),
        (0xfff3, 0, 696 * KIB + 5, false),
        (0x1_f005, 0, LONG + 17, false),
        (3, 5, 64 * KIB, true),
        (0xffff_ff00, 0, 64 * KIB, true),
    ] {
        let (input, mut ctr) = (random(len), our_ctr(&rig.device, counter));
        ctr.seek(position);
        let mut twin = ctr.clone();
        let (output, outcome, was_copied) = rig.run_both(
            &input,
            |data| ctr.try_apply_buffer(data),
            |data| twin.start_apply(data),
        );
        assert_eq!((outcome, was_copied), (Ok(()), copies), "{counter:#x}");
        assert!(
            output == reference_ctr(counter, position, &input),
            "{counter:#x}"
        );
        assert_eq!(
            [ctr, twin].map(|ctr| ctr.current_pos::<usize>()),
            [position + len; 2]
        );
    }
    assert_eq!(rig.device.stats().cpu_bytes, 0);
    rig.assert_clean();
}

#[test]
fn xts_in_both_directions() {
    let rig = Rig::new();
    let key = [KEY, TWEAK_KEY].concat();
    let xts = Vc4Aes128Xts::with_device(&rig.device, key[..].try_into().unwrap()).unwrap();
    let reference = xts_mode::Xts128::new(Aes128::new(&KEY.into()), Aes128::new(&TWEAK_KEY.into()));
    for (size, len, copies) in [
        (128, 64 * KIB + 16, false),
        (4096, LONG + 48, false),
        (LONG + 16, LONG + 16, false),
        (528, 130 * 528, true),
        (4096, 64 * KIB + 17, true),
    ] {
        let (plaintext, sectors) = (random(len), XtsSectors::plain64(size, 9));
        let mut ciphertext = plaintext.clone();
        reference.encrypt_area(&mut ciphertext, size, 9, xts_mode::get_tweak_default);
        let encrypted = rig.run_both(
            &plaintext,
            |data| xts.try_encrypt_buffer(sectors, data),
            |data| xts.start_encrypt(sectors, data),
        );
        assert!(encrypted == (ciphertext.clone(), Ok(()), copies), "{size}");
        let decrypted = rig.run_both(
            &ciphertext,
            |data| xts.try_decrypt_buffer(sectors, data),
            |data| xts.start_decrypt(sectors, data),
        );
        assert!(decrypted == (plaintext, Ok(()), copies), "{size}");
    }
    drop(xts);
    rig.assert_clean();
}

/// Records under [`KEY`], with what the reference crate makes of them.
struct Records {
    lens: Vec<usize>,
    nonces: Vec<[u8; 12]>,
    plaintext: Vec<u8>,
    ciphertext: Vec<u8>,
    tags: Vec<[u8; 16]>,
}

impl Records {
    fn new(lens: &[usize]) -> Self {
        let nonces = Vec::from_iter((0..lens.len()).map(|n| [n as u8; 12]));
        let plaintext = random(lens.iter().sum());
        let (mut ciphertext, mut start) = (plaintext.clone(), 0);
        let seal = |(nonce, len): (&[u8; 12], &usize)| {
            start += len;
            let payload = (&mut ciphertext[start - len..start]).into();
            let gcm = Aes128Gcm::new(&KEY.into());
            let tag = gcm.encrypt_inout_detached(nonce.into(), &nonce[..len % 7], payload);
            tag.unwrap().into()
        };
        let tags = nonces.iter().zip(lens).map(seal).collect();
        Self {
            lens: lens.to_vec(),
            nonces,
            plaintext,
            ciphertext,
            tags,
        }
    }

    fn plain(&self) -> impl Iterator<Item = GcmRecord<'_>> {
        (self.nonces.iter().zip(&self.lens)).map(|(nonce, &len)| GcmRecord {
            nonce,
            associated_data: &nonce[..len % 7],
            len,
        })
    }

    fn sealed(&self) -> impl Iterator<Item = (GcmRecord<'_>, &[u8])> {
        self.plain().zip(self.tags.iter().map(|tag| &tag[..]))
    }

    fn open(&self, rig: &Rig, gcm: &Vc4Aes128Gcm) -> (Vec<u8>, Vec<Result<()>>, bool) {
        rig.run_both(
            &self.ciphertext,
            |data| gcm.decrypt_records(data, self.sealed()),
            |data| gcm.start_decrypt_records(data, self.sealed()),
        )
    }

    fn tags_are(&self, found: Vec<Result<impl Into<[u8; 16]>>>) -> bool {
        let found = found.into_iter().map(|tag| tag.unwrap().into());
        found.eq(self.tags.iter().copied())
    }
}

fn our_gcm(device: &Device) -> Vc4Aes128Gcm {
    Vc4Aes128Gcm::with_device(device, &KEY.into()).unwrap()
}

#[test]
fn gcm_records_in_both_directions() {
    let rig = Rig::new();
    let gcm = our_gcm(&rig.device);
    for (lens, copies) in [
        ([vec![16 * KIB; 45], vec![37]].concat(), false),
        (vec![128, 0, 300 * KIB, 500 * KIB, 256, 0], false),
        (vec![1030 * KIB + 5], false),
        (vec![1500; 50], true),
    ] {
        let records = Records::new(&lens);
        let (output, tags, was_copied) = rig.run_both(
            &records.plaintext,
            |data| gcm.encrypt_records(data, records.plain()),
            |data| gcm.start_encrypt_records(data, records.plain()),
        );
        assert!(output == records.ciphertext, "{lens:?}");
        assert!(records.tags_are(tags), "{lens:?}");
        assert_eq!(was_copied, copies, "{lens:?}");
        let expected = (records.plaintext.clone(), vec![Ok(()); lens.len()], copies);
        assert!(records.open(&rig, &gcm) == expected, "{lens:?}");
    }
    drop(gcm);
    rig.assert_clean();
}

#[test]
fn a_forged_message_stays_ciphertext() {
    let rig = Rig::new();
    let (gcm, forged) = (our_gcm(&rig.device), Err(ModeError::Authentication.into()));
    let mut records = Records::new(&[32 * KIB; 3]);
    records.tags[1][0] ^= 1;
    let mut expected = records.plaintext.clone();
    expected[32 * KIB..64 * KIB].copy_from_slice(&records.ciphertext[32 * KIB..64 * KIB]);
    let verdicts = vec![Ok(()), forged.clone(), Ok(())];
    assert!(records.open(&rig, &gcm) == (expected, verdicts, false));

    let open = |data| gcm.start_decrypt(&[0; 12], b"", data, &[0; 16]).wait();
    assert!(rig.run(&records.ciphertext, open) == (records.ciphertext.clone(), forged, false));
}

#[test]
fn a_refused_record_fails_alone_and_stays_as_it_is() {
    let rig = Rig::new();
    let (gcm, records) = (our_gcm(&rig.device), Records::new(&[32 * KIB; 4]));
    let mut list = Vec::from_iter(records.plain());
    (list[1].nonce, list[3].len) = (&[], usize::MAX);
    let seal = |data| gcm.start_encrypt_records(data, list).wait();
    let (output, tags, _) = rig.run(&records.plaintext, seal);
    for (index, tag) in tags.into_iter().enumerate() {
        let (expected_tag, bytes) = match index {
            1 => (Err(ModeError::EmptyNonce.into()), &records.plaintext),
            3 => (
                Err(ModeError::RecordBeyondBuffer.into()),
                &records.plaintext,
            ),
            _ => (Ok(records.tags[index].into()), &records.ciphertext),
        };
        let range = index * 32 * KIB..(index + 1) * 32 * KIB;
        assert!(tag == expected_tag && output[range.clone()] == bytes[range]);
    }
}

#[test]
fn a_fault_in_a_later_batch_changes_nothing() {
    for blocks in [true, false] {
        let (rig, input) = (Rig::new(), random(LONG));
        rig.board.inject_after(1, Fault::Hang);
        let mut ctr = our_ctr(&rig.device, 0);
        let (output, outcome, _) = rig.run(&input, |mut data| match blocks {
            true => {
                let outcome = ctr.try_apply_buffer(&mut data);
                (data, outcome)
            }
            false => ctr.start_apply(data).wait(),
        });
        assert!(matches!(outcome, Err(Error::Gpu(_))) && output == input);
        assert_eq!(rig.device.stats().gpu_bytes, 0);
    }
}

#[test]
#[cfg(feature = "cpu-fallback")]
fn after_a_fault_the_cpu_does_it_all_and_the_buffer_stays_of_use() {
    let (rig, records) = (Rig::new(), Records::new(&[400 * KIB; 2]));
    let gcm = our_gcm(&rig.device.with_cpu_fallback());
    rig.board.inject_after(4, Fault::Hang);
    let round_trip = |mut data| {
        let tags = gcm.encrypt_records(&mut data, records.plain());
        assert!(*data == records.ciphertext && records.tags_are(tags));
        gcm.start_decrypt_records(data, records.sealed()).wait()
    };
    let (output, verdicts, _) = rig.run(&records.plaintext, round_trip);
    assert!(output == records.plaintext && verdicts == [Ok(()), Ok(())]);
    let stats = rig.device.stats();
    assert_eq!((stats.gpu_bytes, stats.cpu_bytes), (0, 2 * LONG as u64));
}

#[test]
fn one_code_path_serves_every_device_and_another_devices_buffer() {
    let (rig, input) = (Rig::new(), random(2 * LONG));
    for device in [
        Device::emulated().unwrap(),
        #[cfg(feature = "cpu-fallback")]
        Device::cpu(),
    ] {
        let own = Vc4Buffer::new(&device, input.len());
        assert!(!own.is_zero_copy());
        for mut buffer in [own, Vc4Buffer::new(&rig.device, input.len())] {
            buffer.copy_from_slice(&input);
            let (buffer, outcome) = our_ctr(&device, 5).start_apply(buffer).wait();
            assert!(outcome.is_ok() && *buffer == reference_ctr(5, 0, &input));
        }
    }
    rig.assert_clean();
}

#[test]
fn lengthening_shows_zeros_and_not_what_a_kernel_left_there() {
    let rig = Rig::new();
    let mut buffer = Vc4Buffer::new(&rig.device, 100 * KIB);
    assert!(buffer.iter().all(|&byte| byte == 0));
    buffer.resize(64 * KIB + 1);
    let (mut buffer, outcome) = our_ctr(&rig.device, 0).start_apply(buffer).wait();
    buffer.resize(buffer.capacity());
    assert!(outcome.is_ok() && buffer[64 * KIB + 1..].iter().all(|&byte| byte == 0));
}

#[test]
fn dropping_a_call_that_is_under_way_wipes_and_frees_its_buffer() {
    let rig = Rig::new();
    let mut buffer = Vc4Buffer::new(&rig.device, 4 * LONG);
    buffer.fill(0x55);
    let pending = our_ctr(&rig.device, 0).start_apply(buffer);
    while rig.device.stats().launches == 0 {
        std::thread::yield_now();
    }
    drop(pending);
    rig.assert_clean();
}
