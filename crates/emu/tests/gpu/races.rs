//! Races show by the order that locks give, however far apart in time the accesses are.

use vc4_emu::StopKind::{Race, Restriction};

use crate::rig::{READ_ROW, STORE_ROW, WRITE_ROW, delay, passes, stops};

fn write() -> String {
    format!("mov r0, 1\n{WRITE_ROW}")
}

fn later(source: &str) -> String {
    format!("{}\n{source}", delay(1000))
}

#[test]
fn vpm_words_need_a_lock_between_programs() {
    let write = write();
    stops(Race, &[&write, &later(&write)]);
    stops(Race, &[&format!("{write}\n{READ_ROW}"), &later(READ_ROW)]);
    passes(&[
        &format!("{write}\n{READ_ROW}\nsrel -, 0"),
        &format!("sacq -, 0\n{READ_ROW}"),
    ]);
    passes(&[format!("mov r2, mutex\n{write}\nmov mutex, 0").as_str(); 12]);
}

#[test]
fn a_write_races_with_a_read_and_reads_do_not_race() {
    let owner = format!("{}\n{READ_ROW}\nsrel -, 0\n{READ_ROW}", write());
    passes(&[&owner, &format!("sacq -, 0\n{READ_ROW}")]);
    stops(Race, &[&owner, &format!("sacq -, 0\n{}", later(&write()))]);
}

#[test]
fn order_passes_through_a_third_program_but_not_through_another_semaphore() {
    let (first, last) = (
        format!("{}\nsrel -, 0", write()),
        format!("sacq -, 1\n{}", later(&write())),
    );
    passes(&[&first, "sacq -, 0\nsrel -, 1", &last]);
    stops(Race, &[&first, "srel -, 1\nsacq -, 0", &last]);
}

#[test]
fn columns_of_one_row_are_separate() {
    passes(&[
        "ldi vw_setup, 0x200\nmov vpm, 1",
        "ldi vw_setup, 0x201\nmov vpm, 1",
    ]);
}

#[test]
fn a_write_must_be_flushed_before_another_program_stores_it() {
    let storer = format!("sacq -, 0\n{STORE_ROW}\nread vw_wait");
    stops(Race, &[&format!("{}\nsrel -, 0", write()), &storer]);
    passes(&[&format!("{}\n{READ_ROW}\nsrel -, 0", write()), &storer]);
}

#[test]
fn a_dma_engine_needs_a_lock_from_setup_to_wait() {
    let load = |row: u32| {
        format!(
            "ldi vr_setup, {:#x}\nmov vr_addr, unif",
            0x8301_1000 | row << 4
        )
    };
    let (first, second) = (load(0), later(&format!("{}\nread vr_wait", load(1))));
    stops(Race, &[&format!("{first}\nread vr_wait"), &second]);
    stops(
        Race,
        &[
            &format!("{first}\nsrel -, 0\nread vr_wait"),
            &format!("sacq -, 0\n{second}"),
        ],
    );
    passes(&[
        &format!("{first}\nread vr_wait\nsrel -, 0"),
        &format!("sacq -, 0\n{second}"),
    ]);
    // The other direction is free meanwhile.
    let far_store = "ldi vw_setup, 0x80904000\nldi r0, 256\nadd vw_addr, r0, unif\nread vw_wait";
    passes(&[
        &format!("{}\n{far_store}", write()),
        &format!("{}\nread vr_wait", load(1)),
    ]);
}

#[test]
fn a_setup_does_not_survive_another_program_s() {
    let first = "ldi vr_setup, 0x83011000\nsrel -, 0\nsacq -, 1\nmov vr_addr, unif\nread vr_wait";
    stops(
        Race,
        &[first, "sacq -, 0\nldi vr_setup, 0x83011010\nsrel -, 1"],
    );
}

#[test]
fn what_a_transfer_uses_is_barred_until_its_wait() {
    let store = format!("{}\n{STORE_ROW}", write());
    stops(
        Restriction(25),
        &[&format!("{store}\n{}", later(WRITE_ROW))],
    );
    stops(
        Restriction(25),
        &[&format!(
            "{store}\nldi vr_setup, 0x83011010\nmov vr_addr, unif"
        )],
    );
    stops(
        Restriction(25),
        &[&format!(
            "ldi vr_setup, 0x83011000\nmov vr_addr, unif\n{}",
            later(READ_ROW)
        )],
    );
    passes(&[&format!(
        "{store}\n{READ_ROW}\nldi vw_setup, 0x1a01\nmov vpm, r0\nread vw_wait"
    )]);
}

#[test]
fn memory_needs_a_lock_between_one_program_s_store_and_another_s_read() {
    let store = format!("{}\n{STORE_ROW}\nread vw_wait", write());
    let (gather, load) = (
        "mov t0s, unif\nldtmu0",
        "ldi vr_setup, 0x83011010\nmov vr_addr, unif\nread vr_wait",
    );
    stops(Race, &[gather, &later(&store)]);
    stops(Race, &[load, &later(&store)]);
    stops(Race, &[&store, &later(load)]);
    passes(&[
        &format!("{gather}\nsrel -, 0"),
        &format!("sacq -, 0\n{store}"),
    ]);
    passes(&[
        &format!("{store}\nsrel -, 0"),
        &format!("sacq -, 0\n{load}"),
    ]);
}
