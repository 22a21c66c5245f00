//! Other clients, resets, kills, full memory, and what a client leaves behind.

use std::io::ErrorKind;
use std::time::Duration;

use vc4_emu::{Board, Fault};

use crate::client::{Client, FRAGMENT, NODE, OUTPUT, TILES, stock_board};
use crate::shaders::{END, LABEL, TILE_WORDS, WRITE};

const V3D: &str = "/sys/bus/platform/drivers/vc4_v3d/3fc00000.v3d";

fn assert_violation(board: &Board, rule: &str) {
    let violations = board.violations();
    assert!(violations.concat().contains(rule), "{violations:?}");
}

#[test]
fn a_reset_ends_a_job_without_an_error_and_with_part_of_its_output() {
    let cases = [
        (Fault::Hang, 15, [false; 3]),
        (Fault::Reset { tiles: 1 }, 15, [true, false, false]),
        (Fault::Reset { tiles: 9 }, 15, [true, true, false]),
        (Fault::Reset { tiles: 1 }, 1, [false, false, true]),
    ];
    for (fault, flags, expected) in cases {
        let board = stock_board();
        let mut client = Client::new(&board);
        client.job.arguments[37] = flags;
        let stored = |client: &Client| {
            client.run().unwrap();
            Vec::from_iter(client.output().chunks(TILE_WORDS).map(|tile| tile[1] != 0))
        };
        board.inject(fault);
        assert_eq!(stored(&client), expected);
        assert!(board.elapsed() > Duration::from_millis(200));
        assert_eq!(stored(&client), [true; 3]);
        assert_eq!(board.violations(), [""; 0]);
    }
}

#[test]
fn jobs_of_two_processes_run_in_order_and_a_wait_can_time_out() {
    let board = stock_board();
    let (first, second) = (Client::new(&board), Client::new(&board));
    board.inject(Fault::Late);
    let numbers = [first.submit().unwrap(), second.submit().unwrap()];
    let error = second.wait(numbers[1], 1_000_000_000).unwrap_err();
    assert_eq!(error.raw_os_error(), Some(62));
    second.wait(numbers[1], u32::MAX).unwrap();
    first.wait(numbers[0], 0).unwrap();
    assert!(first.output() == second.output());
    assert_eq!((board.take_jobs().len(), board.violations().len()), (2, 0));
}

#[test]
fn the_output_is_out_of_bounds_until_the_job_has_ended() {
    let board = stock_board();
    let client = Client::new(&board);
    client.submit().unwrap();
    client.output();
    assert_violation(&board, "unfinished job");
}

#[test]
fn a_desktop_delays_jobs_without_lengthening_them() {
    let [alone, beside] = [false, true].map(|desktop| {
        let board = stock_board();
        board.set_desktop(desktop);
        let client = Client::new(&board);
        (0..40).for_each(|_| client.run().unwrap());
        (board.elapsed(), client.process.last_job_time())
    });
    assert!(beside.0 > alone.0 + Duration::from_millis(3));
    assert_eq!(beside.1, alone.1);
}

#[test]
fn a_killed_process_leaves_its_job_running_and_the_others_alone() {
    let board = stock_board();
    let (victim, bystander) = (Client::new(&board), Client::new(&board));
    board.inject(Fault::Kill);
    assert!(victim.run().is_err());
    let held = board.resources().len();
    bystander.run().unwrap();
    assert!(board.resources().len() < held);
    board.inject_after(1, Fault::KillAtCall);
    assert!(bystander.buffer(1).is_ok() && bystander.buffer(1).is_err());
    assert_eq!((board.resources(), board.violations()), (vec![], vec![]));
}

#[test]
fn full_memory_fails_buffers_and_jobs() {
    let board = stock_board();
    let client = Client::new(&board);
    board.limit_cma(17 << 20);
    assert_eq!(
        client.buffer(1 << 20).unwrap_err().kind(),
        ErrorKind::OutOfMemory
    );
    while client.buffer(4096).is_ok() {}
    assert_eq!(client.submit().unwrap_err().kind(), ErrorKind::OutOfMemory);
    board.limit_cma(u32::MAX);
    client.run().unwrap();
    assert_eq!(board.violations(), [""; 0]);
}

#[test]
fn unwiped_buffers_and_registers_are_residue() {
    let residue = |wipes_buffer: bool, wipes_register: bool| {
        let board = stock_board();
        let mut client = Client::new(&board);
        if !wipes_register {
            let careless = client.shader(&format!("{LABEL}\n{WRITE}\n{END}"));
            client.job.handles[FRAGMENT] = careless.unwrap();
        }
        client.run().unwrap();
        if wipes_buffer {
            let zeros = vec![0; TILES * TILE_WORDS];
            client.map(OUTPUT, 4 * zeros.len()).store(0, &zeros);
        }
        drop(client);
        assert_eq!(board.resources(), [""; 0]);
        board.residue().concat()
    };
    assert_eq!(residue(true, true), "");
    assert!(residue(false, true).starts_with("freed memory"));
    assert!(residue(true, false).starts_with("r0, left by"));
}

#[test]
fn linux_powers_the_gpu_for_a_job_and_40_ms_more() {
    let board = stock_board();
    let client = Client::new(&board);
    client.run().unwrap();
    for expected in ["active\n", "suspended\n"] {
        board.wait(Duration::from_millis(30));
        let status = client.process.read(&format!("{V3D}/power/runtime_status"));
        assert_eq!(status.unwrap(), expected.as_bytes());
    }
}

#[test]
fn the_two_paths_must_not_drive_the_gpu_at_once() {
    const SRQPC: usize = 0x430;
    const SRQUA: usize = 0x434;
    const VPMBASE: usize = 0x504;
    const DBQITE: usize = 0xE2C;
    for rule in ["is unfinished", "direct job is running", "have the VPM"] {
        let board = Board::default();
        let (root, client) = (board.start_process(), Client::new(&board.as_user()));
        root.write(&format!("{V3D}/power/control"), b"on").unwrap();
        root.sleep(Duration::from_millis(2));
        let memory = root.open("/dev/mem").unwrap();
        let registers = memory.map(0x3FC0_0000, 4096).unwrap();
        let launch = || {
            board.inject(Fault::Hang);
            root.announce_job(false);
            let stored = [DBQITE, SRQUA, SRQPC].map(|offset| registers.store(offset, &[0]));
            root.sleep(Duration::from_micros(1));
            stored
        };
        match rule {
            "is unfinished" => drop((client.submit(), launch())),
            "have the VPM" => drop((registers.store(VPMBASE, &[16]), client.submit())),
            _ => drop((client.process.barrier(), launch(), client.submit())),
        }
        assert_violation(&board, rule);
    }
}

#[test]
fn the_node_takes_shared_and_exclusive_locks() {
    let board = stock_board();
    let [a, b, c] = [(); 3].map(|()| board.start_process().open(NODE).unwrap());
    assert!(a.try_lock_shared().unwrap() && b.try_lock_shared().unwrap());
    a.unlock().unwrap();
    assert!(!c.try_lock().unwrap());
    drop(b);
    assert!(c.try_lock().unwrap() && !a.try_lock_shared().unwrap());
}
