//! The shape of the timing model. `cargo xtask calibrate` checks its figures.

use vc4_emu::{Config, Report};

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
