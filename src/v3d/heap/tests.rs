//! Cached buffers under a job that copies one line from an input to an output.

use std::io::ErrorKind;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use vc4_emu::{Board, Fault, Model, Setup};

use super::{CachedBuffer, CachedMemory, Heap, Loan, NAMES};
use crate::v3d::{Buffer, Error, Gpu, Job, Options, PAGE, Program, Result};

#[cfg(target_os = "linux")]
#[path = "../../../tests/driver/fork.rs"]
mod fork;

const PATHS: [Setup; 3] = [Setup::Stock, Setup::FirmwareOwned, Setup::RootFree];
const LINE: usize = 64;
const UNIFORMS: usize = 1024;
/// Uniforms: the input, the output.
const COPY: &str = "
    shl r0, elem_num, 2
    add t0s, r0, unif
    ldtmu0
    mov vw_setup, 0x1a00
    mov vpm, r4
    mov vw_setup, 0x80904000
    mov vw_addr, unif
    mov -, vw_wait
    mov irq, 1
    thrend
    nop
    nop
";

struct Copier {
    gpu: Gpu,
    code: Buffer,
    input: CachedBuffer,
    output: CachedBuffer,
}

fn open(board: &Board, cached_memory: CachedMemory) -> Gpu {
    let options = Options {
        cached_memory,
        ..Options::default()
    };
    Gpu::emulated_on(board, PAGE, options).unwrap()
}

fn heap(board: &Board) -> Arc<Heap> {
    open(board, CachedMemory::Always).heap().unwrap()
}

impl Copier {
    fn new(board: &Board) -> Self {
        let gpu = open(board, CachedMemory::Always);
        let mut code = gpu.allocate(PAGE).unwrap();
        let program = vc4_qasm::assemble(COPY).unwrap();
        code.write(0, bytemuck::cast_slice(program.words()))
            .unwrap();
        let [input, output] = [(); 2].map(|()| gpu.heap().unwrap().allocate(LINE).unwrap());
        Self {
            gpu,
            code,
            input,
            output,
        }
    }

    /// Copies a line of `byte`, and checks the copy.
    fn run(&mut self, byte: u8) -> Result<()> {
        self.input.bytes_mut()?[..LINE].fill(byte);
        let addresses = [&self.input, &self.output].map(|buffer| buffer.address().get());
        self.code.write(UNIFORMS, &addresses)?;
        let code = self.code.address();
        let programs = [Program {
            code,
            uniforms: code.offset(UNIFORMS),
        }];
        let loans = &mut [
            Loan::Input(&mut self.input),
            Loan::Output(&mut self.output, LINE),
        ];
        self.gpu
            .run_kernel(&Job::new(&programs), &mut [&mut self.code], loans, &|| {})?;
        assert!(matches!(self.output.bytes(), Err(Error::InvalidUse(_))));
        self.output.fetch()?;
        assert_eq!(self.output.bytes()?[..LINE], [byte; LINE]);
        Ok(())
    }
}

fn in_memory(places: Vec<String>) -> usize {
    places
        .iter()
        .filter(|place| place.contains("memory"))
        .count()
}

#[track_caller]
fn assert_given_back(board: &Board) {
    assert_eq!([board.resources(), board.violations()].concat(), [""; 0]);
    assert_eq!(in_memory(board.residue()), 0);
}

#[test]
fn data_goes_through_on_every_chip_and_path_and_is_wiped_on_drop() {
    for model in [Model::Zero, Model::Pi2, Model::Pi3] {
        for setup in PATHS {
            let board = Board::new(model, setup);
            let mut copier = Copier::new(&board);
            copier.run(1).unwrap();
            copier.output.bytes_mut().unwrap().fill(9);
            thread::spawn(move || copier.run(2))
                .join()
                .unwrap()
                .unwrap();
            assert_given_back(&board);
        }
    }
}

#[test]
fn the_default_is_only_where_a_kill_is_safe() {
    for setup in PATHS {
        let has_heap = |choice| {
            open(&Board::new(Model::Pi3, setup), choice)
                .heap()
                .is_some()
        };
        assert_eq!(has_heap(CachedMemory::default()), setup == Setup::RootFree);
        assert!(has_heap(CachedMemory::Always) && !has_heap(CachedMemory::Never));

        let board = Board::new(Model::Pi3, setup);
        let mut copier = Copier::new(&board);
        board.inject(Fault::Kill);
        assert!(copier.run(1).is_err());
        let is_harmful = board
            .violations()
            .iter()
            .any(|rule| rule.contains("while a job"));
        assert_eq!(is_harmful, setup != Setup::RootFree);
    }
}

#[test]
fn the_heap_is_found_under_each_name_and_may_be_missing() {
    for name in NAMES {
        Copier::new(&Board::default().with_dma_heap(Some(name)))
            .run(1)
            .unwrap();
    }
    assert!(
        open(&Board::default().with_dma_heap(None), CachedMemory::Always)
            .heap()
            .is_none()
    );
}

#[test]
fn a_buffer_is_zeroed_whole_pages_and_outlives_its_gpu() {
    let board = Board::default();
    let mut buffer = heap(&board).allocate(PAGE + 1).unwrap();
    assert!(!board.resources().contains(&"the lock".into()));
    assert_eq!(buffer.bytes(), Ok(&[0; 2 * PAGE][..]));
    buffer.bytes_mut().unwrap().fill(7);
    buffer.flush().unwrap();
    assert_eq!(in_memory(board.residue()), 1);

    let mut copier = Copier::new(&board);
    copier.input = buffer;
    assert!(matches!(copier.run(1), Err(Error::InvalidUse(_))));
    drop(copier);
    assert_given_back(&board);
}

#[test]
fn a_failed_allocation_leaves_nothing() {
    let board = Board::default();
    let heap = heap(&board);
    for spared in 0..3 {
        board.inject_after(spared, Fault::CallFails(ErrorKind::PermissionDenied));
        assert!(matches!(heap.allocate(1), Err(Error::System { .. })));
    }
    assert!(matches!(
        heap.allocate(100 << 20),
        Err(Error::ContiguousMemory { .. })
    ));
    assert!(heap.allocate(0).is_err() && heap.allocate(usize::MAX).is_err());
    assert_eq!(in_memory(board.resources()), 0);
    heap.allocate(1).unwrap();
    heap.give_up(&Error::Stuck);
    assert_eq!(heap.allocate(1).err(), Some(Error::Stuck));
    drop(heap);
    assert_given_back(&board);
}

#[test]
fn an_interrupted_sync_is_repeated_and_a_failed_one_loses_nothing() {
    for kind in [
        ErrorKind::Interrupted,
        ErrorKind::WouldBlock,
        ErrorKind::OutOfMemory,
    ] {
        // Start writing, flush, fetch.
        for spared in 0..3 {
            let board = Board::default();
            let mut copier = Copier::new(&board);
            copier.run(1).unwrap();
            board.inject_after(spared, Fault::IoctlFails(kind));
            assert_eq!(copier.run(2).is_err(), kind == ErrorKind::OutOfMemory);
            assert_eq!(board.clear_faults(), 0);
            copier.run(3).unwrap();
            drop(copier);
            assert_given_back(&board);
        }
    }
}

#[test]
fn a_job_that_may_still_run_keeps_both_buffers_but_only_its_output_is_lost() {
    for setup in PATHS {
        for fault in [Fault::Hang, Fault::Late] {
            let board = Board::new(Model::Pi3, setup);
            let mut copier = Copier::new(&board);
            let spare = copier.gpu.heap().unwrap().allocate(1).unwrap();
            board.inject(fault);
            assert!(matches!(copier.run(5), Err(Error::Timeout(_))));
            assert_eq!(copier.input.bytes().unwrap()[..LINE], [5; LINE]);
            assert_eq!(copier.output.bytes(), Err(Error::Poisoned));
            assert_eq!(copier.run(6), Err(Error::Poisoned));
            drop((copier, spare));
            board.wait(Duration::from_secs(5));
            // The arena and the two buffers.
            assert_eq!(
                in_memory(board.resources()),
                3 + usize::from(setup != Setup::RootFree)
            );
            assert_eq!(board.violations(), [""; 0]);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_forked_child_neither_uses_nor_wipes_nor_frees_a_buffer() {
    let board = Board::default();
    let heap = heap(&board);
    let mut buffer = heap.allocate(1).unwrap();
    buffer.bytes_mut().unwrap().fill(7);
    buffer.flush().unwrap();
    let before = (board.resources(), board.residue());
    fork::in_forked_child(|| {
        let mut buffer = buffer;
        assert_eq!(buffer.bytes(), Err(Error::Forked));
        assert_eq!(buffer.bytes_mut(), Err(Error::Forked));
        assert_eq!(heap.allocate(1).err(), Some(Error::Forked));
        drop(buffer);
        assert_eq!((board.resources(), board.residue()), before);
    });
}
