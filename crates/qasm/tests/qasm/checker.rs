//! The restriction checker.

use vc4_qasm::{assemble_file, check};

use crate::assemble;
use crate::fixtures::sources_in;

/// These need addresses, or the semaphore accesses of all QPUs.
const LEFT_TO_THE_EMULATOR: [u8; 2] = [26, 28];

#[test]
fn each_hazard_fixture_breaks_its_restriction_and_no_other() {
    let sources = sources_in("hazards");
    assert_eq!(sources.len(), 32);
    // clean.qasm sorts before h01 to h31.
    for (number, source) in (0..).zip(sources) {
        let violations = check(assemble_file(&source).unwrap().words());
        let found: Vec<_> = violations.iter().map(|v| v.restriction).collect();
        let visible = number != 0 && !LEFT_TO_THE_EMULATOR.contains(&number);
        assert_eq!(
            found,
            Vec::from_iter(visible.then_some(number)),
            "{source:?}"
        );
    }
}

/// The restrictions broken by `source`, in which `slots` is three nops and `end` ends the thread.
fn broken(source: &str) -> Vec<u8> {
    let macros = ".macro slots | nop | nop | nop | .endm | .macro end | thrend | nop | nop | .endm";
    let program = assemble(&format!("{macros} | {source}")).unwrap();
    program.check().iter().map(|v| v.restriction).collect()
}

#[test]
fn a_last_delay_slot_is_followed_by_the_target() {
    let with = |branch, fall, target| {
        broken(&format!(
            "{branch} -, r:a | nop | nop | mov ra1, r0 | {fall} | end | :a | {target} | end"
        ))
    };
    assert_eq!(with("brr", "nop", "mov r0, ra1"), [1]);
    assert_eq!(with("brr", "mov r0, ra1", "nop"), []);
    assert_eq!(with("brr.anyz", "mov r0, ra1", "mov r0, ra1"), [1, 1]);
    assert_eq!(
        broken(":a | mov r0, r4 | brr -, r:a | nop | mov recip, r0 | nop"),
        [5]
    );
    assert_eq!(
        broken(
            "brr -, r:a | nop | nop | brr -, r:b | slots | :a | nop | brr -, r:b | slots | :b | nop | nop | end"
        ),
        [14]
    );
}

#[test]
fn a_return_leads_to_the_callers_of_that_routine_only() {
    let with = |after_f, after_g| {
        broken(&format!(
            "brr ra0, r:f | slots | {after_f} | brr ra0, r:g | slots | {after_g} | end | \
             :f | bra -, ra0 | nop | nop | mov ra1, r0 | :g | bra -, ra0 | slots"
        ))
    };
    assert_eq!(with("mov r0, ra1", "nop"), [1]);
    assert_eq!(with("nop", "mov r0, ra1"), []);
}

#[test]
fn a_nested_call_keeps_the_outer_link() {
    let source = "brr ra0, r:f | slots | mov r0, ra1 | end | \
                  :f | brr ra2, r:g | slots | bra -, ra0 | nop | nop | mov ra1, r0 | \
                  :g | bra -, ra2 | slots";
    assert_eq!(broken(source), [1]);
}

#[test]
fn a_computed_jump_leads_to_labels_whose_address_is_taken() {
    let with = |label| {
        broken(&format!(
            "brr ra0, r:base | slots | :base | ldi r0, :{label} - :base | add ra0, ra0, r0 | nop | \
             bra -, ra0 | nop | nop | mov ra1, r0 | :bad | mov r0, ra1 | end | :good | end"
        ))
    };
    assert_eq!(with("bad"), [1]);
    assert_eq!(with("good"), []);
}

#[test]
#[rustfmt::skip]
fn counts_are_reported_only_when_certain() {
    assert_eq!(broken("brr.anyz -, r:a | slots | mov t0s, r0 | :a | ldtmu0 | end"), []);
    assert_eq!(broken("brr.anyz -, r:a | slots | mov t1s, r0 | :a | ldtmu0 | end"), [21]);
    assert_eq!(broken("mov t0s, r0 | :a | mov t0s, r0 | ldtmu0 | brr.anyz -, r:a | slots | end"), [21]);
    assert_eq!(broken("ldi vr_setup, 0x401a00 | slots | :a | mov r0, vpm | brr.anyz -, r:a | slots | end"), []);
    assert_eq!(broken("mov vr_setup, r0 | mov r0, vpm | end"), []);
    assert_eq!(broken("mov r0, vpm | end"), [23]);
    assert_eq!(broken("mov r0, mutex | end"), [28]);
    assert_eq!(broken("mov vw_addr, r0 | read vr_wait | end"), [28]);
}

#[test]
fn only_the_word_that_restarts_the_uniforms_may_read_one() {
    let with = |gap| {
        broken(&format!(
            "add unif_addr, r0, unif | {gap} | mov r1, unif | end"
        ))
    };
    assert_eq!(with("nop | nop"), []);
    assert_eq!(with("nop"), [7]);
}

#[test]
fn rotation_within_quads_is_allowed() {
    assert_eq!(broken("mov r0, ra1 << 1 | mov r1, r4 >> 3 | end"), []);
    assert_eq!(broken("mul24 r0, ra1 >> 1, r1 >> 1 | end"), [4]);
}

#[test]
fn data_is_checked_only_where_it_can_run() {
    let conditional_vpm_write = ".long 0x10040c27159e7000";
    assert_eq!(broken(&format!("end | {conditional_vpm_write}")), []);
    assert_eq!(
        broken(&format!("nop | {conditional_vpm_write} | end")),
        [12]
    );
}

#[test]
fn a_thicket_of_register_branches_is_still_checked() {
    let source = ".rep i, 3000 | mov ra0, r0 | nop | bra.anyz ra2, ra0 | slots | .endr";
    assert_eq!(
        broken(&format!("{source} | mov ra1, r0 | mov r0, ra1 | end")),
        [1]
    );
}
