//! The modes over a toy cipher with 64-bit blocks, which shows that they need nothing of AES.

use std::sync::{Arc, LazyLock};
use std::{fmt, fs};

use cipher::consts::{U1, U8, U16};
use cipher::{
    AlgorithmName, Block, BlockCipherDecBackend, BlockCipherDecClosure, BlockCipherDecrypt,
    BlockCipherEncBackend, BlockCipherEncClosure, BlockCipherEncrypt, BlockModeDecrypt,
    BlockSizeUser, InOut, InnerIvInit, IvState, Key, KeySizeUser, ParBlocksSizeUser, StreamCipher,
    StreamCipherSeek,
};

use super::chained::Vc4CbcDec;
use super::cipher::{Keyed, Schedule, Vc4BlockCipher};
use super::ctr::{Ctr32BE, Ctr128BE, CtrFlavor, Vc4Ctr};
use crate::device::Device;
use crate::dispatch::BreakEvens;
use crate::error::{ModeError, Result};
use crate::kernels::engine::{Address, Engine, Kernel, Region, Stage, Uniforms, uniforms};
use crate::kernels::runs::{BlockRun, ChainRun, CounterRun, Direction, Io, Launchers};

const BLOCK: usize = 8;
/// What the kernel takes at a time.
const ROW: usize = 64;

const SOURCE: &str = "
# Four Feistel rounds on rows of 8 blocks, and then an XOR with a mask. Two lanes work on each
# block, and each keeps one half of it.
# Uniforms: job word, rows, and for each row the fields of `RowUniforms`.
.set ra_job,    ra0
.set ra_rows,   ra1
.set ra_output, ra2
.set left,      r0
.set right,     r1

    mov ra_job, unif
    mov ra_rows, unif
:row
    shr r2, elem_num, 1
    shl r2, r2, 3
    add r2, r2, unif
    mov t0s, r2
    add t0s, r2, 4
    shl r2, elem_num, 2
    add t0s, r2, unif
    mov ra_output, unif;  ldtmu0
    mov left, r4;  ldtmu0
    mov right, r4;  ldtmu0
    .rep pair, 2
        add r2, right, unif
        ror r2, r2, 7
        xor left, left, r2
        add r2, left, unif
        ror r2, r2, 7
        xor right, right, r2
    .endr
    and.setf -, elem_num, 1
    mov.ifz left, right
    mov vw_setup, vpm_write_rows(0, 1)
    xor vpm, left, r4

    mov r0, mutex
    mov vw_setup, dma_store_rows(0, 0, 1, 16)
    mov vw_addr, ra_output
    mov -, vw_wait
    mov mutex, 0
    sub.setf ra_rows, ra_rows, 1
    brr.anynz -, r:row
    nop
    nop
    nop
    job_exit ra_job
";

uniforms! {
    struct RowUniforms {
        blocks: Address,
        mask: Address,
        output: Address,
        round_keys: [u32; 4],
    }
}

static KERNEL: LazyLock<Kernel> = LazyLock::new(|| {
    let include = concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/job.qinc");
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!(".include \"{include}\"\n{SOURCE}")).unwrap();
    let program = vc4_qasm::assemble_file(&file).unwrap();
    assert!(program.check().is_empty());
    Kernel {
        name: "toy",
        code: program.words().to_vec().leak(),
        self_test,
    }
});

fn self_test(engine: &Engine) -> Result<bool> {
    let (keys, mut expected, mut found) = (&ToyKey([1, 2, 3, 4]), [5; BLOCK], [0; BLOCK]);
    let fill = |stage: &mut Stage| {
        let io = ToyKey::ecb(stage, Direction::Encrypt, &[BlockRun { keys, len: BLOCK }])?[0];
        stage.write_bytes(io.input, &expected);
        Ok(io.output)
    };
    engine.run_once(fill, |stage, output| {
        stage.read_bytes(output, &mut found);
        Ok(())
    })?;
    keys.apply_on_cpu(Direction::Encrypt, &mut expected);
    Ok(found == expected)
}

#[derive(Clone, Copy)]
struct ToyKey([u32; 4]);

impl ToyKey {
    fn new(key: &[u8]) -> Self {
        let words = key.as_chunks().0;
        Self(std::array::from_fn(|i| u32::from_le_bytes(words[i])))
    }

    fn round_keys(mut self, direction: Direction) -> [u32; 4] {
        if direction == Direction::Decrypt {
            self.0.reverse();
        }
        self.0
    }
}

/// One run as the kernel sees it.
struct Placed {
    key: ToyKey,
    len: usize,
    /// The caller's input, which is one of the other two.
    input: Region,
    blocks: Region,
    mask: Region,
}

/// Zeros for whole rows.
fn rows(stage: &mut Stage, len: usize) -> Result<Region> {
    let region = stage.alloc(len.next_multiple_of(ROW))?;
    stage.zero(region);
    Ok(region)
}

fn launch<R>(
    stage: &mut Stage,
    direction: Direction,
    runs: &[R],
    place: impl Fn(&mut Stage, &R) -> Result<Placed>,
) -> Result<Vec<Io>> {
    let (mut ios, mut list) = (Vec::new(), Vec::new());
    for run in runs {
        let run = place(stage, run)?;
        let output = rows(stage, run.len)?;
        list.extend((0..run.len).step_by(ROW).map(|offset| RowUniforms {
            blocks: run.blocks.address_at(offset),
            mask: run.mask.address_at(offset),
            output: output.address_at(offset),
            round_keys: run.key.round_keys(direction),
        }));
        let [input, output] = [run.input, output].map(|region| region.slice(0..run.len));
        ios.push(Io { input, output });
    }
    let uniforms = (list.len() as u32, Uniforms::of(&list[..]));
    stage.launch(&KERNEL, [uniforms], 50 * list.len() as u64)?;
    Ok(ios)
}

fn footprint(len: usize) -> usize {
    4 * (len + ROW)
}

impl Launchers for ToyKey {
    type Block = [u8; BLOCK];

    fn blocks_footprint(&self, len: usize, _: Option<&Self>) -> usize {
        footprint(len)
    }

    fn ecb(
        stage: &mut Stage,
        direction: Direction,
        runs: &[BlockRun<'_, Self>],
    ) -> Result<Vec<Io>> {
        launch(stage, direction, runs, |stage, &BlockRun { keys, len }| {
            let (input, mask) = (rows(stage, len)?, rows(stage, len)?);
            Ok(Placed {
                key: *keys,
                len,
                input,
                blocks: input,
                mask,
            })
        })
    }

    fn cbc_decrypt(stage: &mut Stage, runs: &[ChainRun<'_, Self>]) -> Result<Vec<Io>> {
        launch(
            stage,
            Direction::Decrypt,
            runs,
            |stage, &ChainRun { keys, iv, len }| {
                let both = rows(stage, ROW + len)?;
                let [mask, input] = [ROW - BLOCK, ROW].map(|start| both.slice(start..both.len()));
                stage.write_bytes(mask, &iv);
                Ok(Placed {
                    key: *keys,
                    len,
                    input,
                    blocks: input,
                    mask,
                })
            },
        )
    }

    fn ctr_footprint(run: &CounterRun<'_, Self>, _: Option<&Self>) -> usize {
        footprint(run.len)
    }

    fn ctr(stage: &mut Stage, runs: &[CounterRun<'_, Self>]) -> Result<Vec<Io>> {
        launch(
            stage,
            Direction::Encrypt,
            runs,
            |stage, &CounterRun { keys, counter, len }| {
                let (input, blocks) = (rows(stage, len)?, rows(stage, len)?);
                let first = u64::from_be_bytes(counter);
                let later = len.div_ceil(BLOCK) as u32 - 1;
                assert!((first as u32).checked_add(later).is_some(), "a run wraps");
                let counters = (first..=first + u64::from(later)).flat_map(u64::to_be_bytes);
                stage.write_bytes(blocks, &Vec::from_iter(counters));
                Ok(Placed {
                    key: *keys,
                    len,
                    input,
                    blocks,
                    mask: input,
                })
            },
        )
    }
}

impl Schedule for ToyKey {
    type Keys = Self;

    fn keys(&self) -> &Self {
        self
    }

    fn family(&self) -> usize {
        128
    }

    fn break_evens(&self) -> BreakEvens {
        BreakEvens::AES
    }

    fn apply_on_cpu(&self, direction: Direction, blocks: &mut [u8]) {
        for block in blocks.as_chunks_mut::<BLOCK>().0 {
            let number = u64::from_le_bytes(*block);
            let (mut left, mut right) = (number as u32, (number >> 32) as u32);
            for key in self.round_keys(direction) {
                (left, right) = (right, left ^ right.wrapping_add(key).rotate_right(7));
            }
            *block = (u64::from(left) << 32 | u64::from(right)).to_le_bytes();
        }
    }
}

/// The toy behind the `cipher` crate's traits, for the stock modes.
mod stock {
    use super::*;

    impl BlockSizeUser for ToyKey {
        type BlockSize = U8;
    }

    impl ParBlocksSizeUser for ToyKey {
        type ParBlocksSize = U1;
    }

    impl ToyKey {
        fn apply(&self, direction: Direction, mut block: InOut<'_, '_, Block<Self>>) {
            *block.get_out() = block.clone_in();
            self.apply_on_cpu(direction, block.get_out());
        }
    }

    impl BlockCipherEncBackend for ToyKey {
        fn encrypt_block(&self, block: InOut<'_, '_, Block<Self>>) {
            self.apply(Direction::Encrypt, block);
        }
    }

    impl BlockCipherDecBackend for ToyKey {
        fn decrypt_block(&self, block: InOut<'_, '_, Block<Self>>) {
            self.apply(Direction::Decrypt, block);
        }
    }

    impl BlockCipherEncrypt for ToyKey {
        fn encrypt_with_backend(&self, f: impl BlockCipherEncClosure<BlockSize = U8>) {
            f.call(self);
        }
    }

    impl BlockCipherDecrypt for ToyKey {
        fn decrypt_with_backend(&self, f: impl BlockCipherDecClosure<BlockSize = U8>) {
            f.call(self);
        }
    }
}

#[derive(Clone)]
struct Toy(Device, Arc<ToyKey>);

impl Vc4BlockCipher for Toy {}

impl Keyed for Toy {
    type Schedule = ToyKey;

    fn on_device(device: &Device, key: &Key<Self>) -> Result<Self> {
        Ok(Self(device.clone(), Arc::new(ToyKey::new(key))))
    }

    fn its_device(&self) -> &Device {
        &self.0
    }

    fn schedule(&self) -> &Arc<ToyKey> {
        &self.1
    }
}

impl KeySizeUser for Toy {
    type KeySize = U16;
}

impl BlockSizeUser for Toy {
    type BlockSize = U8;
}

impl AlgorithmName for Toy {
    fn write_alg_name(f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Toy")
    }
}

const KEY: [u8; 16] = *b"a key for a toy.";
/// The last takes several batches.
const LENS: [usize; 7] = [0, 3, 8, 13, 64, 1001, 400_005];

fn data(len: usize) -> Vec<u8> {
    (0..len).map(|index| (index % 251) as u8).collect()
}

fn on_each_processor(check: impl Fn(&Device)) {
    for device in [Device::cpu(), Device::emulated().unwrap()] {
        check(&device);
        let stats = device.stats();
        let used = (
            stats.launches > 0,
            stats.gpu_bytes > 0,
            stats.cpu_bytes == 0,
        );
        assert_eq!(<[_; 3]>::from(used), [device.is_strict(); 3]);
    }
}

fn check_ctr<F: CtrFlavor, Stock: ctr::CtrFlavor<U8>>(device: &Device, iv: u64) {
    let iv = iv.to_be_bytes().into();
    let mut ours = Vc4Ctr::<Toy, F>::with_device(device, &KEY.into(), &iv).unwrap();
    let core = ctr::CtrCore::<_, Stock>::inner_iv_init(ToyKey::new(&KEY), &iv);
    let mut stock = cipher::StreamCipherCoreWrapper::from_core(core);
    let seeks = [None, Some(5), Some((8 << 31) + 3), Some(4001u64)];
    for (seek, lens) in seeks
        .into_iter()
        .zip([&LENS[..], &LENS[..6], &LENS[..6], &LENS[..6]])
    {
        if let Some(position) = seek {
            ours.seek(position);
            stock.seek(position);
        }
        for &len in lens {
            let (mut found, mut expected) = (data(len), data(len));
            match len % 2 {
                0 => found = ours.start_apply(found).wait().0,
                _ => ours.apply_keystream(&mut found),
            }
            stock.apply_keystream(&mut expected);
            assert!(found == expected, "{iv:?}, {seek:?}, {len}");
            assert_eq!(ours.current_pos::<u64>(), stock.current_pos());
        }
    }
}

#[test]
fn ctr_counts_over_the_whole_block() {
    // The second carries into the upper half, and the third wraps.
    for iv in [0x0123_4567_89ab_cdef, 0x7_ffff_ff00, u64::MAX - 300] {
        on_each_processor(|device| check_ctr::<Ctr128BE, ctr::flavors::Ctr64BE>(device, iv));
    }
    let ctr = Vc4Ctr::<Toy>::with_device(&Device::cpu(), &KEY.into(), &[0; 8].into());
    assert_eq!(format!("{:?}", ctr.unwrap()), "ToyCtr64BE { .. }");
}

#[test]
fn a_narrower_counter_wraps_on_its_own() {
    on_each_processor(|device| check_ctr::<Ctr32BE, ctr::flavors::Ctr32BE>(device, 0x7_ffff_ff00));
}

#[test]
fn cbc_decryption_continues_from_call_to_call() {
    on_each_processor(|device| {
        let iv = (*b"eight by").into();
        let mut ours = Vc4CbcDec::<Toy>::with_device(device, &KEY.into(), &iv).unwrap();
        let mut stock = cbc::Decryptor::inner_iv_init(ToyKey::new(&KEY), &iv);
        for len in LENS.map(|len| len.next_multiple_of(BLOCK)) {
            let (mut found, mut expected) = (data(len), data(len));
            ours.try_decrypt(&mut found).unwrap();
            stock.decrypt_blocks(cipher::Array::slice_as_chunks_mut(&mut expected).0);
            assert!(found == expected, "{len}");
        }
        assert_eq!(ours.iv_state()[..], data(400_008)[400_000..]);
        let refusal = Err(ModeError::PartialBlock { len: 12 }.into());
        assert_eq!(ours.try_decrypt(&mut [0; 12]), refusal);
    });
}
