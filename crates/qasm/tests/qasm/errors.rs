//! Sources that must be refused, each with its cause.

use vc4_qasm::assemble_file;

use crate::{assemble, scratch};

#[track_caller]
fn assert_refused(cases: &[(&str, &str)]) {
    for (source, cause) in cases {
        let error = assemble(source).expect_err(source);
        assert!(error.message().contains(cause), "{source}: {error}");
        assert!(error.location().is_some(), "{source}");
    }
}

#[test]
#[rustfmt::skip]
fn forms_that_vc4asm_encodes_wrongly() {
    assert_refused(&[
        ("nop; mov r0, 0", "rewrites"),
        ("v8subs r0, r1, r1", "with itself"),
        ("nop; mov.ifz r0, 3", "rewrites"),
        ("mov r0, 0; not -, r2", "rewrites"),
        ("mov.ifz r0, 25", "drops the condition"),
        ("mov.ifz r0, 0x01010101", "drops the condition"),
        ("mov.ifz r0, r1, 1000", "first destination only"),
        ("mov ra0, rb0, r1", "two destinations"),
        ("read unif; mov r0, ra4", "read port"),
        ("read unif; read vpm", "lose a `read`"),
        ("mov unif_addr, r0; not r1, r2", "wrong address space"),
        (".func f(x) | .lset y, x | y | .endf | mov r0, f(ra1)", "wrong operand"),
        ("sub.setf r0, r1, 16", "carry"),
        ("add.setf r0, r1, 16", "carry"),
        ("ldi r0, 0b101", "leading 0"),
        ("ldi r0, 010", "leading 0"),
        (":1 | brr -, r:1f | brr -, r:1 | :1", "label ahead"),
        ("mul24 r0.8a, r1, r2", "can be packed"),
        ("mov r0.8a, r1", "can be packed"),
        ("fmul r0.8abcdsf, r1, r2", "can be packed"),
        (&format!("ldi r0, 1{}", " + 1".repeat(300)), "longer than"),
        (".set f(x) x | .func f(x) | 1 | .endf", "both"),
    ]);
}

#[test]
#[rustfmt::skip]
fn forms_that_vc4asm_refuses_or_rewrites() {
    assert_refused(&[
        ("mov r0, 0; add r1, ra2, rb3", "put it last"),
        ("mov.setf r0, r1 >> 1", "cannot change pipes"),
        ("mov r0, 16; mov r1, 16", "not a small immediate"),
        ("mov.setf r0, 0xff800000", "not a small immediate"),
        ("mov ra0.8888, 3", "use `ldi`"),
        ("add r0, 3, 3", "constants alone"),
        ("mul24 r0, r1, 0; add r1, r2, 0", "exchanges"),
        ("mov r0, ra1.8a; fmul r1, r2, r3", "float operation"),
        ("mov r0, ra1.8a; read rb1", "beside an unpack"),
        (".func f(x) | x | .endf | .rep i, f(1) | .endr", "cannot run a `.func`"),
        (".func f(x) | x | .endf | .if 0 | .elseif f(1) | .endif", "cannot run a `.func`"),
        (".macro a | .macro b | .endm | .endm", "cannot stand inside"),
        (".set x, 1 | .const x, 2", "cannot become a constant"),
        (".if 0 | .bogus | .endif", "not supported"),
        (": a", "stray"),
    ]);
}

#[test]
#[rustfmt::skip]
fn words_that_the_hardware_cannot_express() {
    assert_refused(&[
        ("add r0, ra1, ra2", "ra1 and ra2 both need the read port"),
        ("mov ra0, r0; mov ra1, r1", "ra0 and ra1 both need the write port"),
        ("add r0, r1, r2; xor r1, r2, r3", "add pipe"),
        ("add r0, rb1, 1", "takes the read port"),
        ("add r0, r1, 1; ldtmu0", "signal"),
        ("add r0, r1, 1; mul24 r1, r2, 2", "only one small immediate"),
        ("add r0, r1, r2; mul24.setf r1, r2, r3", "flags"),
        ("add r0, r1 >> 1, r2 >> 1", "cannot rotate"),
        ("mul24 r0, r1 >> 1, r2", "both sources"),
        ("add r0, ra1.8a, ra1", "every use"),
        ("mov r4, r0", "cannot be written"),
        ("mov r0, t0s", "cannot be read"),
        ("mov r0, ra31 + 1", "out of range"),
        ("sacq -, 16", "no semaphore 16"),
        ("bra -, rb0", "ra0 to ra31"),
        ("ldi r0, 1 << 32", "32 bits"),
    ]);
}

#[test]
#[rustfmt::skip]
fn runaway_and_malformed_sources() {
    assert_refused(&[
        (".macro m | m | .endm | m", "too deeply"),
        (".macro m | .rep i, 1 | m | .endr | .endm | m", "too deeply"),
        (".func f(x) | f(x) | .endf | ldi r0, f(1)", "too deeply"),
        (".func f(x) | .if f(x) | .endif | .endf | ldi r0, f(1)", "too deeply"),
        (".set f(x) f(x) | ldi r0, f(1)", "too deeply"),
        (&format!("ldi r0, {}", "(".repeat(900)), "too deeply"),
        (&format!("ldi r0, {}", "[".repeat(900)), "too deeply"),
        (&format!("ldi r0, {}1", "~".repeat(900)), "too deeply"),
        (".rep i, 1 << 60 | .endr", "cannot repeat"),
        (".rep i, -1 | .endr", "cannot repeat"),
        (".rep i, 65536 | .rep j, 65536 | .endr | .endr", "expands to more"),
        (".rep i, 65536 | nop | nop | .endr", "more than 65536 words"),
        ("ldi r0, 1 / 0", "division by zero"),
        ("ldi r0, 1 % 0", "division by zero"),
        ("ldi r0, (1 << 63) / -1", "overflows"),
        ("ldi r0, -(1 << 63)", "overflows"),
        ("ldi r0, 9 ** 60", "overflows"),
        ("ldi r0, 1 << 64", "0 to 63"),
        ("ldi r0, 99999999999999999999", "64 bits"),
        ("mov r0, ra1 + 0x7fffffffffffffff", "out of range"),
        (".if 1 | nop", "no `.endif`"),
        (".macro m | nop", "no `.endm`"),
        (".endr", "nothing to close"),
        ("brr -, r:nowhere", "`nowhere` is not defined"),
        (":a | :a", "already defined"),
        (":a | .assert :b - :a == 8 | nop | :b", "first pass"),
        (":a | nop | .if :b - :a | nop | .endif | :b", "depends on a label"),
        ("mov r0, é", "stray"),
    ]);
}

#[test]
fn recursion_can_cover_every_bit_of_an_integer() {
    let count = ".func bits(x) | .if x | 1 + bits(x >>> 1) | .else | 0 | .endif | .endf";
    let program = assemble(&format!("{count} | ldi r0, bits(-1)")).unwrap();
    assert_eq!(program.words()[0] as u32, 64);
}

#[test]
fn an_error_shows_its_trail() {
    let error = assemble(".macro m, x | .assert x < 1 | .endm | .rep i, 2 | m i | .endr");
    assert_eq!(
        error.unwrap_err().to_string(),
        "<source>:2: assertion failed\n    in macro `m` at <source>:5\n    \
         in turn 1 of the loop over `i` at <source>:4"
    );
    let endless = assemble(".macro m | m | .endm | m").unwrap_err();
    assert!(endless.to_string().lines().count() < 20);
}

#[test]
fn unreadable_files() {
    for (name, contents, cause) in [
        ("cycle.qasm", &b".include \"cycle.qasm\""[..], "too deeply"),
        (
            "latin1.qasm",
            b"nop\n# caf\xe9",
            "latin1.qasm:2: the file is not UTF-8",
        ),
        (
            "missing.qasm",
            b".include \"absent.qinc\"",
            "missing.qasm:1: cannot read",
        ),
        ("folder.qasm", b".include \".\"", "not a regular file"),
    ] {
        let error = assemble_file(scratch(name, contents)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
