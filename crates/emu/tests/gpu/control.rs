//! Branches, launches, interrupts and runs that never end.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vc4_emu::{Config, Program, StopKind};

use crate::rig::{Rig, STORE_ROW, WRITE_ROW, passes, r0, stops};

#[test]
fn three_delay_slots_run_wherever_the_branch_stands_in_its_line() {
    for padding in 0..8 {
        let source = format!(
            "mov r0, 0\n{}brr -, r:over\n{}:over",
            "nop\n".repeat(padding),
            "add r0, r0, 1\n".repeat(9)
        );
        assert_eq!(r0(&source), [3; 16]);
    }
}

#[test]
fn branch_conditions_look_at_all_elements() {
    let cases = [
        ("allz", false),
        ("anyz", true),
        ("allnz", false),
        ("anynz", true),
        ("anyn", false),
        ("allnn", true),
        ("anyc", false),
    ];
    for (condition, taken) in cases {
        let source = format!(
            "mov.setf -, elem_num\nbrr.{condition} -, r:over\nmov r0, 1\nnop\nnop\nmov r0, 0\n:over"
        );
        assert_eq!(r0(&source), [u32::from(taken); 16], "{condition}");
    }
}

#[test]
fn a_call_returns_through_its_link() {
    let source = "mov r0, 1\nbrr ra2, r:double\nnop\nnop\nnop\nadd r0, r0, 5\nthrend\nnop\nnop
        :double\nbra -, ra2\nadd r0, r0, r0\nnop\nnop";
    assert_eq!(r0(source), [7; 16]);
}

#[test]
fn an_untaken_branch_writes_no_link() {
    assert_eq!(
        r0("mov.setf r0, 1\nbrr.allz r0, r:on\nnop\nnop\nnop\n:on"),
        [1; 16]
    );
}

#[test]
fn a_branch_may_stand_in_the_last_delay_slot_of_another() {
    let source = format!(
        "mov r0, 0\nbrr -, r:first\nnop\nnop\nbrr -, r:second\nmov r0, 9\n:first\n{}:second",
        "add r0, r0, 1\n".repeat(5)
    );
    assert_eq!(r0(&source), [3; 16]);
}

#[test]
fn a_branch_register_must_be_the_same_in_all_elements() {
    stops(
        StopKind::Undefined,
        &["shl ra0, elem_num, 3\nnop\nbrr -, ra0\nnop\nnop\nnop"],
    );
}

#[test]
fn a_stop_names_the_qpu_the_address_and_the_word() {
    let stop = stops(
        StopKind::Restriction(1),
        &["nop", "mov ra1, 1\nadd r0, ra1, 2"],
    );
    let location = stop.location.unwrap();
    assert_eq!((location.program, location.index), (1, 1));
    for part in [
        &format!("QPU {}", location.qpu),
        &format!("{:#x}", location.address),
        "add r0, ra1, 2",
        "H1",
    ] {
        assert!(stop.to_string().contains(part), "{stop}");
    }
}

#[test]
fn an_endless_loop_hangs_the_gpu_until_a_power_cycle() {
    let mut rig = Rig::with(Config::default().slot_budget(10_000));
    let mut kind = |source| rig.run(&[source]).unwrap_err().kind;
    assert_eq!(
        kind("srel -, 1\n:again\nbrr -, r:again\nnop\nnop\nnop"),
        StopKind::Hang
    );
    assert_eq!(kind("nop"), StopKind::BadLaunch);
    rig.gpu.power_cycle();
    assert_eq!(rig.run(&["nop"]).unwrap().instructions, 4);
    assert_eq!(
        rig.run(&[&format!("mov r0, 0\n{WRITE_ROW}")])
            .unwrap_err()
            .kind,
        StopKind::OutOfBounds
    );
}

#[test]
fn waiting_for_nobody_is_a_deadlock() {
    let stop = stops(
        StopKind::Deadlock,
        &[
            "mov r0, mutex\nsacq -, 3\nmov mutex, 0",
            "nop\nmov r0, mutex\nsrel -, 3\nmov mutex, 0",
        ],
    );
    assert!(
        stop.message.contains("semaphore 3") && stop.message.contains("mutex"),
        "{stop}"
    );
    stops(StopKind::Deadlock, &[&"srel -, 0\n".repeat(16)]);
    passes(&[
        &"srel -, 0\n".repeat(20),
        &format!("{}{}", "nop\n".repeat(40), "sacq -, 0\n".repeat(20)),
    ]);
}

#[test]
fn the_mutex_is_released_by_its_holder() {
    stops(StopKind::Restriction(28), &["mov r0, mutex"]);
    stops(StopKind::Undefined, &["mov mutex, 0"]);
    stops(StopKind::Undefined, &["read mutex\nmov mutex, 0"]);
}

#[test]
fn bad_launches_are_refused() {
    let mut rig = Rig::new();
    let program = rig.load("nop");
    for programs in [
        &[][..],
        &[program; 13],
        &[Program {
            code: program.code + 4,
            ..program
        }],
    ] {
        assert_eq!(rig.gpu.run(programs).unwrap_err().kind, StopKind::BadLaunch);
    }
    assert_eq!(rig.gpu.run(&[program; 12]).unwrap().instructions, 48);
}

#[test]
fn running_off_the_code_stops() {
    for words in [3, 8] {
        let mut rig = Rig::new();
        let program = rig.load_words(vc4_qasm::assemble(&"nop\n".repeat(words)).unwrap().words());
        assert_eq!(
            rig.gpu.run(&[program]).unwrap_err().kind,
            StopKind::OutOfBounds
        );
    }
}

#[test]
fn placement_varies_and_timing_does_not() {
    let mut rig = Rig::new();
    let program = rig.load("mov r0, qpu_num\nmov t0s, unif\nldtmu0");
    let reports = [(); 6].map(|()| {
        rig.gpu.clear_caches();
        let report = rig.gpu.run(&[program; 7]).unwrap();
        assert_eq!(
            rig.gpu.registers(report.qpus[0]).accumulators[0],
            [report.qpus[0] as u32; 16]
        );
        report
    });
    assert!(
        reports
            .windows(2)
            .all(|pair| pair[0].qpus != pair[1].qpus && pair[0].stalls == pair[1].stalls)
    );
}

#[test]
fn an_interrupt_is_early_unless_all_work_is_ordered_before_it() {
    let store = format!("mov r0, 0\n{WRITE_ROW}\n{STORE_ROW}");
    let is_early = |sources: &[&str]| passes(sources).early_interrupt;
    assert!(!is_early(&[&format!("{store}\nread vw_wait\nmov irq, 1")]));
    assert!(is_early(&[&format!("{store}\nmov irq, 1\nread vw_wait")]));
    assert!(!is_early(&[
        "sacq -, 0\nmov irq, 1",
        &format!("{store}\nread vw_wait\nsrel -, 0")
    ]));
    assert!(is_early(&[
        "sacq -, 0\nmov irq, 1",
        &format!("{store}\nsrel -, 0\nread vw_wait")
    ]));
    assert_eq!(
        passes(&["mov irq, 1\nmov irq, 0\nmov.setf -, 1\nmov.ifz irq, 1\nmov.ifnz irq, 1"])
            .interrupts,
        2
    );
}

/// Random words, bent toward the signals and addresses that compute programs use.
fn plausible_word() -> impl Strategy<Value = u64> {
    let address = || {
        prop::sample::select(vec![
            0_u64, 1, 32, 33, 37, 38, 39, 40, 48, 49, 50, 51, 52, 56,
        ])
    };
    let signal = prop::sample::select(vec![1_u64, 1, 3, 10, 13, 14, 14, 14, 15]);
    (any::<u64>(), signal, address(), address(), any::<bool>()).prop_map(
        |(bits, signal, add, mul, is_tame)| {
            let bits = if is_tame {
                bits & 0x1000_ffff_ffff | 1 << 49
            } else {
                bits & 0x0fff_f000_ffff_ffff
            };
            bits | signal << 60 | add << 38 | (if is_tame { 39 } else { mul }) << 32
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn arbitrary_code_ends_within_its_budget(words in prop::collection::vec(plausible_word(), 1..24), lenient: bool) {
        let mut rig = Rig::with(Config::default().lenient(lenient).profile(true).trace(true).slot_budget(2000));
        let program = rig.load_words(&words);
        match rig.gpu.run(&[program; 2]) {
            Ok(report) => prop_assert!(report.slots <= 2000),
            Err(stop) => prop_assert!(stop.location.is_some() && !stop.to_string().is_empty()),
        }
    }
}
