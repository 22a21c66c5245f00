//! The shape of the timing model. `cargo xtask calibrate` checks its figures.

use vc4_emu::{Config, Report, timing_constants};

use crate::rig::{Rig, STORE_ROW, WRITE_ROW, delay, passes};

/// A loop of `words` words that runs 20 times.
fn long_loop(words: usize) -> String {
    format!(
        "ldi r3, 20\n:again\n{}sub.setf r3, r3, 1\nbrr.anynz -, r:again\nnop\nnop\nnop",
        "nop\n".repeat(words - 5)
    )
}

#[test]
fn a_slice_shares_its_instruction_cache() {
    let misses = |report: Report| report.counters.instruction_misses;
    let mut rig = Rig::new();
    let program = rig.load(&long_loop(508));
    assert_eq!(misses(rig.gpu.run(&[program; 12]).unwrap()), 3 * 64);
    assert!(misses(passes(&[&long_loop(600)])) > 20 * 50);
    let (half, idle) = (long_loop(396), "");
    assert!(misses(passes(&[&half, &half])) > 20 * 50);
    assert!(misses(passes(&[&half, idle, idle, idle, &half])) < 110);
}

#[test]
fn pessimism_doubles_instruction_misses() {
    let stalls = [false, true].map(|pessimistic| {
        let report = Rig::with(Config::default().pessimistic(pessimistic))
            .run(&[&"nop\n".repeat(797)])
            .unwrap();
        report.stalls.instruction_cache / report.counters.instruction_misses
    });
    assert_eq!(stalls, [20, 40]);
}

/// The slots of `source`: nominal, with only the cost `name` pessimistic, and with all so.
fn slots_by_setting(name: &str, source: &str) -> [u64; 3] {
    let cost = timing_constants().iter().find(|cost| cost.name == name);
    let nominal = Config::default();
    let settings = [
        nominal,
        nominal.pessimistic_about(cost.unwrap()),
        nominal.pessimistic(true),
    ];
    settings.map(|config| Rig::with(config).run(&[source]).unwrap().slots)
}

#[test]
fn pessimism_makes_a_column_cost_five_rows() {
    let fill = "ldi vw_setup, 0x1a00\n.rep row, 16\nmov vpm, 0\n.endr\nldi vw_setup, 0xc0000000";
    let store = |setup: u32| {
        let source = format!("{fill}\nldi vw_setup, {setup}\nmov vw_addr, unif\nread vw_wait");
        slots_by_setting("vertical_word", &source)
    };
    let (row, rows, columns) = (store(0x8090_4000), store(0x8810_4000), store(0x8810_0000));
    assert_eq!([rows[0], rows[1]], [columns[0]; 2]);
    let sixteen_rows = (rows[0] - row[0]) * 16 / 15;
    for setting in [1, 2] {
        assert!((columns[setting] - rows[setting]).abs_diff(4 * sixteen_rows) <= 4);
    }
}

#[test]
fn pessimism_charges_a_slot_for_each_further_line_of_a_request() {
    for (offsets, further) in [
        ("shl r0, elem_num, 2", 0),
        ("shl r0, elem_num, 6", 15),
        ("and r0, elem_num, 1\nshl r0, r0, 6", 1),
    ] {
        let source = format!("{offsets}\nadd t0s, r0, unif\nldtmu0");
        let [nominal, alone, _] = slots_by_setting("tmu_further_line", &source);
        assert_eq!(alone - nominal, further, "{offsets}");
    }
}

#[test]
fn work_between_a_store_and_its_wait_is_free() {
    let store = format!("mov r0, 0\n{WRITE_ROW}\n{STORE_ROW}");
    assert!(passes(&[&format!("{store}\nread vw_wait")]).stalls.dma > 0);
    assert_eq!(
        passes(&[&format!("{store}\n{}\nread vw_wait", delay(10))])
            .stalls
            .dma,
        0
    );
}

#[test]
fn the_mutex_serialises_its_holders() {
    let section = format!("mov r0, mutex\n{}\nmov mutex, 0", delay(200));
    let report = passes(&[section.as_str(); 4]);
    assert!((4000..4400).contains(&report.slots), "{report:?}");
    assert!(report.stalls.mutex >= 6000);
}

#[test]
fn counters_agree_with_the_report() {
    let report = passes(&["mov t0s, unif\nldtmu0"]);
    let events = [16, 17, 20, 21, 24, 25, 29].map(|event| report.counters.event(event).unwrap());
    assert_eq!(events, [20, 4 * report.stalls.tmu, 4, 1, 4, 1, 3]);
    assert_eq!(report.counters.event(13), Some(11 * 4 * report.slots));
    assert_eq!(report.counters.event(0), None);
}
