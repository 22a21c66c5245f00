//! Uniforms, the TMUs and the VPM move the right words.

use vc4_emu::StopKind;

use crate::rig::{BUFFER_WORDS, FILL, PATTERN, Rig, elements, r0, stops};

#[test]
fn uniforms_stream_on_from_a_new_address() {
    let source = format!(
        "mov r1, unif\nadd unif_addr, r1, 8\nnop\nnop\n{}",
        "mov r0, unif\n".repeat(20)
    );
    assert_eq!(r0(&source), [PATTERN + 21; 16]);
}

/// The form that Linux's shader validator demands.
#[test]
fn the_word_that_restarts_the_uniforms_reads_the_old_stream() {
    let restart = "mov r1, 12\nadd unif_addr, r1, unif\nnop";
    assert_eq!(
        r0(&format!("{restart}\nnop\nmov r0, unif")),
        [PATTERN + 3; 16]
    );
    stops(
        StopKind::Restriction(7),
        &[&format!("{restart}\nmov r0, unif")],
    );
}

#[test]
fn a_tmu_gathers_and_answers_in_order() {
    let source = "ldi r0, 100\nmul24 r0, r0, elem_num\nadd r0, r0, unif
        mov t1s, r0\nadd t0s, r0, 7\nadd t1s, r0, 8\nldtmu1\nmov r0, r4; ldtmu1\nmov r1, r4; ldtmu0";
    let [first, second, _, _, third, _] = Rig::new().registers(source).accumulators;
    assert_eq!(
        [first, second, third],
        [0, 2, 1].map(|offset| elements(|i| PATTERN + 25 * i + offset))
    );
}

#[test]
fn vpm_reads_follow_their_setup() {
    let cases = [
        (0x0a03, elements(|i| 48 + i)),
        (0x0213, elements(|i| 16 * (16 + i) + 3)),
        (0x0d00 | (20 * 2), elements(|i| 320 + i)),
        (0x0c00 | (20 * 4 + 1), [1; 16]),
        (
            0x0900 | (2 * 2 + 1),
            elements(|i| if i % 2 == 0 { 40 + i / 2 } else { 0 }),
        ),
        (
            5 * 4 + 1,
            elements(|i| if i % 4 == 0 { 16 * (4 + i / 4) + 5 } else { 0 }),
        ),
    ];
    for (setup, expected) in cases {
        let source = format!(
            "{FILL}\nldi vr_setup, {:#x}\nnop\nnop\nnop\nmov r0, vpm",
            1 << 20 | setup
        );
        assert_eq!(r0(&source), expected, "{setup:#x}");
    }
}

#[test]
fn zero_means_16_reads_and_a_stride_of_64() {
    let reads = |setup: u32, count: usize| {
        let reads = "mov r0, vpm\n".repeat(count);
        r0(&format!(
            "{FILL}\nldi vr_setup, {setup}\nnop\nnop\nnop\n{reads}"
        ))
    };
    assert_eq!(reads(0x00_2a01, 16), elements(|i| 16 * 31 + i));
    // 64 laned bytes on is 16 rows down.
    assert_eq!(reads(0x20_0c01, 2), [1; 16]);
    // After column 15 comes column 0 of the next 16 rows.
    assert_eq!(reads(0x20_120f, 2), elements(|i| 16 * (16 + i)));
}

#[test]
fn vpm_writes_stride_and_wrap() {
    let mut rig = Rig::new();
    rig.run(&["ldi vw_setup, 0x3a3e\nmov vpm, 1\nmov vpm, 2\nldi vw_setup, 0x1c05\nmov vpm, 7"])
        .unwrap();
    assert_eq!(
        [rig.gpu.vpm()[62], rig.gpu.vpm()[1]],
        [[1; 16], [0x702; 16]]
    );
}

#[test]
fn every_path_checks_its_bounds() {
    let last_word = format!("ldi r0, {}\nadd r0, r0, unif", 4 * BUFFER_WORDS - 4);
    let accesses = [
        "add t0s, r0, 4",
        "ldi r1, 0x80000000\nxor t0s, r0, r1",
        "mov unif_addr, r0\nnop\nnop\nmov r1, unif\nmov r1, unif",
        "ldi vr_setup, 0x83211000\nmov vr_addr, r0",
        "ldi vw_setup, 0x1a00\nmov vpm, r0\nldi vw_setup, 0x80824000\nmov vw_addr, r0",
    ];
    for access in accesses {
        stops(StopKind::OutOfBounds, &[&format!("{last_word}\n{access}")]);
    }
    let mut rig = Rig::new();
    rig.gpu.reserve_vpm(8);
    let stop = rig
        .run(&["ldi vw_setup, 0x1a1f\nmov vpm, 0\nmov vpm, 0"])
        .unwrap_err();
    assert_eq!(
        (stop.kind, stop.location.unwrap().index),
        (StopKind::OutOfBounds, 2)
    );
}
