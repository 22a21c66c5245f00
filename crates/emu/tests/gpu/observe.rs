//! Traces, profiles and injected faults.

use vc4_emu::{BitFlip, Config, FlipTarget, StopKind};

use crate::rig::{PATTERN, Rig, STORE_ROW, WRITE_ROW, delay};

/// Whether the trace shows a difference between two values of r0.
fn leaks(source: &str) -> bool {
    let [first, second] = [0, 4].map(|secret| {
        let mut rig = Rig::with(Config::default().trace(true));
        rig.run(&[&format!("ldi r0, {secret}\n{source}")]).unwrap();
        rig.gpu.take_trace()
    });
    assert!(first.events > 0);
    first != second
}

#[test]
fn a_trace_shows_addresses_shapes_and_branches_but_no_data() {
    assert!(!leaks(&format!(
        "mov.setf -, r0\nmov.ifz r0, 9\n{WRITE_ROW}\n{STORE_ROW}\nread vw_wait"
    )));
    assert!(leaks("add t0s, r0, unif\nldtmu0"));
    assert!(leaks("add r0, r0, unif\nmov unif_addr, r0"));
    assert!(leaks("ldi r1, 0x1a00\nadd vw_setup, r0, r1"));
    assert!(leaks(
        "ldi vr_setup, 0x83111000\nadd vr_addr, r0, unif\nread vr_wait"
    ));
    assert!(leaks(
        "mov.setf -, r0\nbrr.allz -, r:on\nnop\nnop\nnop\n:on"
    ));
}

#[test]
fn equal_launches_leave_equal_traces() {
    let mut rig = Rig::with(Config::default().trace(true));
    let program = rig.load("mov r0, mutex\nmov t0s, unif\nldtmu0\nmov mutex, 0");
    let traces = [(); 6].map(|()| {
        rig.gpu.clear_caches();
        rig.gpu.run(&[program; 12]).unwrap();
        rig.gpu.take_trace()
    });
    assert_eq!(traces, [traces[0]; 6]);
}

#[test]
fn a_profile_accounts_for_every_slot() {
    let mut rig = Rig::with(Config::default().profile(true));
    let program = rig.load(&format!(
        "mov r0, mutex\nmov t0s, unif\nldtmu0\nmov mutex, 0\n{}\nadd r0, r3, 1; mul24 r1, r3, r3",
        delay(10)
    ));
    let report = rig.gpu.run(&[program; 2]).unwrap();
    let profile = rig.gpu.take_profile();
    assert_eq!(
        profile.iter().map(|word| word.executions).sum::<u64>(),
        report.instructions
    );
    assert_eq!(
        profile.iter().map(|word| word.stalls.total()).sum::<u64>(),
        report.stalls.total()
    );
    assert_eq!(
        (profile[0].stalls.mutex, profile[2].stalls.tmu),
        (report.stalls.mutex, report.stalls.tmu)
    );
    let usage = [5, 7, 10].map(|index| {
        (
            profile[index].index,
            profile[index].executions,
            profile[index].add_ops,
            profile[index].mul_ops,
        )
    });
    assert_eq!(usage, [(5, 20, 20, 0), (7, 20, 0, 0), (10, 2, 2, 2)]);
    assert_eq!(rig.gpu.take_profile(), []);
}

#[test]
fn a_flip_strikes_at_its_slot_and_once() {
    let mut rig = Rig::new();
    let program = rig.load(&format!(
        "mov r0, 0\nmov r1, 0\n{}",
        "add r1, r1, r0\n".repeat(40)
    ));
    rig.gpu.run(&[program]).unwrap();
    let target = FlipTarget::Accumulator {
        program: 0,
        index: 0,
        element: 3,
    };
    for (slot, sum) in [(Some(5), 37), (Some(6), 36), (None, 0)] {
        slot.into_iter().for_each(|slot| {
            rig.gpu.inject(BitFlip {
                slot,
                target,
                bit: 0,
            })
        });
        let qpu = rig.gpu.run(&[program]).unwrap().qpus[0];
        assert_eq!(rig.gpu.registers(qpu).accumulators[1][2..5], [0, sum, 0]);
    }
}

#[test]
fn flips_reach_the_register_files_the_vpm_and_memory() {
    let mut rig = Rig::new();
    let targets = [
        FlipTarget::RegfileA {
            program: 0,
            index: 1,
            element: 0,
        },
        FlipTarget::RegfileB {
            program: 0,
            index: 2,
            element: 0,
        },
        FlipTarget::Vpm { row: 0, column: 5 },
        FlipTarget::Memory {
            address: rig.buffer,
        },
    ];
    targets.into_iter().for_each(|target| {
        rig.gpu.inject(BitFlip {
            slot: 200,
            target,
            bit: 1,
        })
    });
    let registers = rig.registers(&format!(
        "mov r0, 0\nmov ra1, 0\nmov rb2, 0\n{WRITE_ROW}\n{}",
        delay(100)
    ));
    assert_eq!(
        [
            registers.a[1][0],
            registers.b[2][0],
            rig.gpu.vpm()[0][5],
            rig.contents(1)[0] ^ PATTERN
        ],
        [2; 4]
    );

    rig.gpu.inject(BitFlip {
        slot: 0,
        target: targets[0],
        bit: 32,
    });
    assert_eq!(rig.run(&["nop"]).unwrap_err().kind, StopKind::BadLaunch);
}
