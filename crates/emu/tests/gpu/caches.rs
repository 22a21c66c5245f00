//! Caches go stale, as on a board.

use vc4_emu::{Program, StopKind};

use crate::rig::{PATTERN, Rig, STORE_ROW, WRITE_ROW, passes, stops};

/// Runs `program`, lets the host make `change`, and checks that r0 shows the change only once both
/// L2 and the slice caches in `slcactl` are cleared.
fn check_staleness(
    source: &str,
    slcactl: u32,
    [old, new]: [u32; 2],
    change: impl Fn(&mut Rig, Program),
) {
    for (clears_l2, slices) in [
        (false, 0),
        (false, slcactl),
        (true, !slcactl),
        (true, slcactl),
    ] {
        let mut rig = Rig::new();
        let program = rig.load(source);
        rig.gpu.run(&[program]).unwrap();
        change(&mut rig, program);
        rig.gpu.clear_slice_caches(slices);
        if clears_l2 {
            rig.gpu.clear_l2();
        }
        let qpu = rig.gpu.run(&[program]).unwrap().qpus[0];
        let expected = if clears_l2 && slices == slcactl {
            new
        } else {
            old
        };
        assert_eq!(
            rig.gpu.registers(qpu).accumulators[0],
            [expected; 16],
            "{clears_l2} {slices:#x}"
        );
    }
}

fn change_buffer(rig: &mut Rig, _: Program) {
    rig.gpu.memory_mut().write(rig.buffer, &[7]).unwrap();
}

#[test]
fn instructions_go_stale() {
    check_staleness("ldi r0, 100", 0xf, [100, 7], |rig, program| {
        rig.gpu.memory_mut().write(program.code, &[7]).unwrap()
    });
}

#[test]
fn uniforms_go_stale() {
    check_staleness(
        "mov r0, unif\nmov unif_addr, r0\nnop\nnop\nmov r0, unif",
        0xf00,
        [PATTERN, 7],
        change_buffer,
    );
}

#[test]
fn each_tmu_goes_stale() {
    check_staleness(
        "mov t0s, unif\nldtmu0\nmov r0, r4",
        0xf_0000,
        [PATTERN, 7],
        change_buffer,
    );
    check_staleness(
        "mov t1s, unif\nldtmu1\nmov r0, r4",
        0xf00_0000,
        [PATTERN, 7],
        change_buffer,
    );
}

#[test]
fn cached_words_show_residue_until_cleared() {
    let mut rig = Rig::new();
    rig.run(&["mov t0s, unif\nldtmu0"]).unwrap();
    assert!(rig.gpu.cached_words().contains(&PATTERN));
    rig.gpu.clear_caches();
    assert_eq!(rig.gpu.cached_words(), []);
}

#[test]
fn stored_words_are_barred_from_the_caches_for_the_run() {
    let store = format!("mov r0, unif\n{WRITE_ROW}\n{STORE_ROW}\nread vw_wait");
    stops(
        StopKind::Restriction(26),
        &[&format!(
            "{store}\nmov unif_addr, r0\nnop\nnop\nmov r1, unif"
        )],
    );
    stops(
        StopKind::Restriction(26),
        &[&format!("mov t0s, unif\n{store}\nldtmu0")],
    );
    passes(&[&format!("mov t0s, unif\nldtmu0\n{store}")]);
    passes(&[&format!(
        "{store}\nldi vr_setup, 0x83011010\nmov vr_addr, r0\nread vr_wait"
    )]);

    let mut rig = Rig::new();
    rig.run(&[&store]).unwrap();
    assert_eq!(
        rig.registers("mov t0s, unif\nldtmu0").accumulators[4],
        [rig.buffer; 16]
    );
}
