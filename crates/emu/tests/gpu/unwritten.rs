//! Use of values that nothing wrote.

use vc4_emu::StopKind::Unwritten;

use crate::rig::{READ_ROW, Rig, STORE_ROW, WRITE_ROW, passes, stops};

#[test]
fn registers_and_flags_start_unwritten() {
    let uses = [
        "mov r0, r1",
        "mov r0, r4",
        "mov r0, r5",
        "mov r0, ra3",
        "mov r0, rb3",
        "mov.ifz r0, 1",
        "ldi ra0.8a, 1",
        "brr.anyc -, r:on\n:on",
    ];
    for source in uses {
        stops(Unwritten, &[source]);
    }
}

#[test]
fn contents_outlive_a_run_but_count_as_unwritten() {
    let mut rig = Rig::new();
    let write = "ldi ra5, 0x1234";
    rig.run(&[write; 12]).unwrap();
    assert_eq!(rig.run(&["mov r0, ra5"]).unwrap_err().kind, Unwritten);
    assert!((0..12).all(|qpu| rig.gpu.registers(qpu).a[5] == [0x1234; 16]));
    assert!(Rig::new().gpu.registers(0).words().all(|word| word != 0));
}

#[test]
fn a_value_that_cancels_itself_is_no_use() {
    passes(&["xor r0, r1, r1; v8subs r2, ra0, ra0\nadd r3, r0, r2"]);
}

#[test]
fn elements_are_tracked_one_by_one() {
    let half = "and.setf -, elem_num, 1\nmov.ifz r0, 1\nnop";
    stops(Unwritten, &[&format!("{half}\nmov r1, r0")]);
    stops(Unwritten, &[&format!("{half}\nmov.ifz r1, r0 >> 1")]);
    for rest in [
        "mov.ifz r1, r0",
        "mov.ifnz r1, r0 >> 1",
        "mov.ifnz r0, 2\nmov r1, r0",
        "mov r5quad, r0\nmov r1, r5",
    ] {
        passes(&[&format!("{half}\n{rest}")]);
    }
}

#[test]
fn a_disputed_carry_counts_as_unwritten() {
    let product = "mov.setf r0, 3\nmul24.setf r0, r0, r0";
    passes(&[&format!("{product}\nmov.ifz r0, 1")]);
    stops(Unwritten, &[&format!("{product}\nmov.ifc r0, 1")]);
}

#[test]
fn vpm_and_its_setups_start_unwritten() {
    stops(Unwritten, &[READ_ROW]);
    stops(Unwritten, &[&format!("{STORE_ROW}\nread vw_wait")]);
    stops(Unwritten, &["mov vpm, 1"]);
    stops(Unwritten, &["mov vr_addr, unif"]);
    // Two rows need the gap.
    stops(
        Unwritten,
        &[&format!(
            "mov r0, 0\n{WRITE_ROW}\nmov vpm, r0\nldi vw_setup, 0x81104000\nmov vw_addr, unif"
        )],
    );
}

#[test]
fn unwritten_memory_may_be_fetched_but_not_used() {
    let load = "ldi vr_setup, 0x83011000\nmov vr_addr, r0\nread vr_wait";
    let paths = [
        ("mov t0s, r0\nldtmu0", "mov r1, r4"),
        (load, READ_ROW),
        ("mov unif_addr, r0\nnop\nnop", "mov r1, unif"),
    ];
    for (fetch, usage) in paths {
        let mut rig = Rig::new();
        let fresh = rig.gpu.memory_mut().allocate(64).unwrap();
        let fetch = format!("ldi r0, {fresh:#x}\n{fetch}");
        rig.run(&[&fetch]).unwrap();
        assert_eq!(
            rig.run(&[&format!("{fetch}\n{usage}")]).unwrap_err().kind,
            Unwritten
        );
    }
}
