//! Uniforms, the TMUs, the VPM and DMA move the right words.

use vc4_emu::{Config, StopKind};

use crate::rig::{BUFFER_WORDS, PATTERN, Rig, STORE_ROW, WRITE_ROW, elements, r0, stops};

/// Fills VPM rows 0 to 31 with 16 * row + column.
const FILL: &str =
    "ldi vw_setup, 0x1a00\nmov r0, elem_num\n.rep row, 32\nmov vpm, r0\nsub r0, r0, -16\n.endr";

#[test]
fn uniforms_stream_on_from_a_new_address() {
    let source = format!(
        "mov r1, unif\nadd unif_addr, r1, 8\nnop\nnop\n{}",
        "mov r0, unif\n".repeat(20)
    );
    assert_eq!(r0(&source), [PATTERN + 21; 16]);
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
fn vpm_writes_stride_and_wrap() {
    let mut rig = Rig::new();
    rig.run(&["ldi vw_setup, 0x3a3e\nmov vpm, 1\nmov vpm, 2\nldi vw_setup, 0x1c05\nmov vpm, 7"])
        .unwrap();
    assert_eq!(
        [rig.gpu.vpm()[62], rig.gpu.vpm()[1]],
        [[1; 16], [0x702; 16]]
    );
}

fn stored(config: Config, setup: u32, gap: u32) -> Vec<u32> {
    let mut rig = Rig::with(config);
    let (setup, gap) = (2 << 30 | setup, 3 << 30 | gap);
    rig.run(&[&format!(
        "{FILL}\nldi vw_setup, {gap:#x}\nldi vw_setup, {setup:#x}\nmov vw_addr, unif\nread vw_wait"
    )])
    .unwrap();
    rig.contents(7)
}

#[test]
fn stores_follow_their_shape() {
    let (strict, two_by_three, horizontal) =
        (Config::default(), 2 << 23 | 3 << 16 | 1 << 7, 1 << 14);
    assert_eq!(
        stored(strict, two_by_three | horizontal | 2 << 3, 4),
        [18, 19, 20, PATTERN + 3, 34, 35, 36]
    );
    assert_eq!(
        stored(strict, two_by_three | 2 << 3, 0),
        [18, 34, 50, 19, 35, 51, PATTERN + 6]
    );
    assert_eq!(
        stored(strict, two_by_three | horizontal | 12 << 3, 1 << 16),
        [28, 29, 30, 31, 32, 33, PATTERN + 6]
    );
    assert_eq!(
        stored(
            strict.lenient(true),
            1 << 23 | 1 << 16 | horizontal | 3 << 3 | 4,
            0
        )[..2],
        [0x303, PATTERN + 1]
    );
}

#[test]
fn loads_follow_their_shape() {
    let load = |setups: &str| {
        let mut rig = Rig::new();
        rig.run(&[&format!(
            "{setups}\nmov r0, unif\nadd vr_addr, r0, 8\nread vr_wait"
        )])
        .unwrap();
        rig.gpu
            .vpm()
            .map(|row| row.map(|word| word.wrapping_sub(PATTERN + 2)))
    };
    let rows = load("ldi vr_setup, 0x84023050");
    assert_eq!([rows[5], rows[8]], [elements(|i| i), elements(|i| 32 + i)]);
    let rows = load("ldi vr_setup, 0x90000014\nldi vr_setup, 0x80220803");
    assert_eq!([0, 1, 16, 17].map(|row| rows[row][3]), [0, 1, 5, 6]);
}

#[test]
fn untested_shapes_stop() {
    for setup in [0x8090_4008_u32, 0x8081_4004, 0x8090_6000] {
        stops(
            StopKind::Undefined,
            &[&format!(
                "{FILL}\nldi vw_setup, {setup:#x}\nmov vw_addr, unif"
            )],
        );
    }
}

/// The set-up and the outcome are those of maazl/vc4asm issue 27.
#[test]
fn a_vertical_store_repeats_its_column_after_16_words() {
    let source = format!(
        "{FILL}\nldi vw_setup, 0xc0000000\nldi vw_setup, 0x88200000\nmov vw_addr, unif\nread vw_wait"
    );
    stops(StopKind::Undefined, &[&source]);
    let mut rig = Rig::with(Config::default().lenient(true));
    rig.run(&[&source]).unwrap();
    assert_eq!(rig.contents(32), [elements(|row| 16 * row); 2].concat());
}

#[test]
fn polling_the_busy_register_counts_as_a_wait() {
    let poll = ":poll\nmov.setf -, vw_busy\nbrr.anynz -, r:poll\nadd r0, r0, 1\nnop\nnop";
    assert!(r0(&format!("mov r0, 0\n{WRITE_ROW}\n{STORE_ROW}\n{poll}"))[0] > 1);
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
