//! Operations, flags, conditions, packing and rotation.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vc4_emu::StopKind;

use crate::rig::{Rig, elements, r0, stops};

/// Operation, operands, result and C flag.
const INTEGER_CASES: &[(&str, u32, u32, u32, bool)] = &[
    ("add", 0xffff_ffff, 2, 1, true),
    ("add", 0x7fff_ffff, 1, 0x8000_0000, false),
    ("sub", 0, 1, 0xffff_ffff, true),
    ("sub", 0x8000_0000, 0x8000_0000, 0, false),
    ("shr", 0x8000_0008, 36, 0x0800_0000, true),
    ("shr", 0xffff_ffff, 32, 0xffff_ffff, false),
    ("asr", 0x8000_0004, 4, 0xf800_0000, false),
    ("ror", 0x1234_5678, 8, 0x7812_3456, false),
    ("shl", 0x1000_0001, 4, 0x10, true),
    ("min", 1, 0xffff_ffff, 0xffff_ffff, true),
    ("max", 0x8000_0000, 1, 1, false),
    ("and", 0xc, 0xa, 8, false),
    ("or", 0xc, 0xa, 0xe, false),
    ("xor", 0xc, 0xa, 6, false),
    ("v8adds", 0xf001_80ff, 0x2002_7f00, 0xff03_ffff, false),
    ("v8subs", 0xf001_80ff, 0x2002_7f00, 0xd000_01ff, false),
    ("v8min", 0xf001_80ff, 0x2002_7f00, 0x2001_7f00, false),
    ("v8max", 0xf001_80ff, 0x2002_7f00, 0xf002_80ff, false),
    ("v8muld", 0xff80_0101, 0xff80_807f, 0xff40_0100, false),
];

const FLOAT_CASES: &[(&str, f32, f32, f32, bool)] = &[
    ("fadd", 1.5, 2.25, 3.75, true),
    ("fadd", 1.0, 1.75 * f32::EPSILON, 1.0 + f32::EPSILON, true),
    ("fadd", f32::NAN, 1.0, f32::INFINITY, true),
    ("fsub", 1.5, 2.25, -0.75, false),
    ("fmin", 2.0, -3.0, -3.0, true),
    ("fmax", -3.0, 2.0, 2.0, false),
    ("fminabs", -3.0, 2.0, 2.0, true),
    ("fmaxabs", 2.0, -3.0, 3.0, false),
    ("fmul", -1.5, 4.0, -6.0, false),
    ("fmul", f32::MIN_POSITIVE, 0.5, 0.0, false),
];

#[test]
fn binary_operations_give_their_results_and_flags() {
    let floats = FLOAT_CASES
        .iter()
        .map(|&(op, a, b, result, carry)| (op, a.to_bits(), b.to_bits(), result.to_bits(), carry));
    for (op, a, b, result, carry) in INTEGER_CASES.iter().copied().chain(floats) {
        let registers = Rig::new().registers(&format!(
            "ldi r1, {a:#x}\nldi r2, {b:#x}\n{op}.setf r0, r1, r2"
        ));
        let flags =
            [result == 0, result >> 31 == 1, carry].map(|set| if set { u16::MAX } else { 0 });
        assert_eq!(
            registers.accumulators[0], [result; 16],
            "{op} {a:#x}, {b:#x}"
        );
        assert_eq!(
            [registers.zero, registers.negative, registers.carry],
            flags,
            "{op} {a:#x}, {b:#x}"
        );
    }
}

#[test]
fn operations_of_one_operand() {
    let cases = [
        ("not r0, r1", 0xff, 0xffff_ff00),
        ("clz r0, r1", 0xff, 24),
        ("clz r0, r1", 0, 32),
        (
            "ftoi r0, r1",
            (-2.75_f32).to_bits(),
            (-2_i32).cast_unsigned(),
        ),
        ("ftoi r0, r1", 1e20_f32.to_bits(), 0),
        ("itof r0, r1", 0xffff_fffd, (-3_f32).to_bits()),
        ("mul24 r0, r1, r1", 0x12ff_ffff, 0xfe00_0001),
    ];
    for (word, input, result) in cases {
        assert_eq!(
            r0(&format!("ldi r1, {input:#x}\n{word}")),
            [result; 16],
            "{word}"
        );
    }
}

#[test]
fn special_functions() {
    for (function, result) in [
        ("recip", 0.25_f32),
        ("recipsqrt", 0.5),
        ("exp", 16.0),
        ("log", 2.0),
    ] {
        assert_eq!(
            r0(&format!("mov {function}, 4.0\nnop\nnop\nmov r0, r4")),
            [result.to_bits(); 16],
            "{function}"
        );
    }
}

#[test]
fn the_root_and_the_logarithm_ignore_the_sign() {
    for (function, result) in [
        ("recip", -0.25_f32),
        ("recipsqrt", 0.5),
        ("exp", 0.0625),
        ("log", 2.0),
    ] {
        let source = format!("mov {function}, -4.0\nnop\nnop\nmov r0, r4");
        assert_eq!(r0(&source), [result.to_bits(); 16], "{function}");
    }
}

#[test]
fn immediates() {
    assert_eq!(
        r0("add r0, elem_num, -16"),
        elements(|i| i.wrapping_sub(16))
    );
    assert_eq!(
        r0("ldi r1, 128.0\nfmul r0, r1, 0.25"),
        [32_f32.to_bits(); 16]
    );
    assert_eq!(
        r0("ldi r0, [0,1,2,3,0,1,2,3,0,1,2,3,0,1,2,3]"),
        elements(|i| i % 4)
    );
    assert_eq!(
        r0("ldi r0, [-2,-1,0,1,-2,-1,0,1,-2,-1,0,1,-2,-1,0,1]"),
        elements(|i| (i % 4).wrapping_sub(2))
    );
}

#[test]
fn shifts_take_a_count_from_each_element() {
    assert_eq!(
        r0("ldi r1, 0x101\nshl r0, r1, elem_num"),
        elements(|i| 0x101 << i)
    );
    assert_eq!(
        r0("ldi r1, 0x101\nror r0, r1, elem_num"),
        elements(|i| 0x101_u32.rotate_right(i))
    );
}

#[test]
fn conditions_act_on_each_element() {
    let cases = [
        ("ifz", 0x0020),
        ("ifnz", 0xffdf),
        ("ifn", 0x001f),
        ("ifnn", 0xffe0),
        ("ifc", 0x001f),
        ("ifcc", 0xffe0),
    ];
    for (condition, passing) in cases {
        let source = format!("mov r0, 0\nsub.setf -, elem_num, 5\nmov.{condition} r0, 1");
        assert_eq!(r0(&source), elements(|i| passing >> i & 1), "{condition}");
    }
}

#[test]
fn flags_change_only_where_the_condition_holds() {
    let registers = Rig::new().registers("sub.setf -, elem_num, 8\nand.ifn.setf r0, elem_num, 1");
    assert_eq!((registers.zero, registers.negative), (0x0155, 0));
}

#[test]
fn both_alus_read_before_either_writes() {
    let registers = Rig::new().registers("mov r0, 1\nmov r1, 2\nmov r0, r1; mov r1, r0");
    assert_eq!(registers.accumulators[..2], [[2; 16], [1; 16]]);
}

#[test]
fn unpacking() {
    let cases = [
        ("mov r0, ra0.16a", 0xffff_c000),
        ("mov r0, ra0.16b", 0x33ff),
        ("mov r0, ra0.8b", 0xc0),
        ("mov r0, ra0.8dr", 0x3333_3333),
        ("fadd r0, ra0.16af, 1.0", (-1_f32).to_bits()),
        ("fmul r0, ra0.8cf, 2.0", 2_f32.to_bits()),
        ("mov t0s, r1\nldtmu0\nfadd r0, r4.8d, 1.0", 1_f32.to_bits()),
    ];
    for (word, result) in cases {
        assert_eq!(
            r0(&format!("ldi ra0, 0x33ffc000\nmov r1, unif\n{word}")),
            [result; 16],
            "{word}"
        );
    }
}

#[test]
fn packing() {
    let cases = [
        ("mov ra0.16b, r1", 0x2345_bbaa),
        ("mov ra0.8b, r1", 0xddcc_45aa),
        ("mov ra0.8888, r1", 0x4545_4545),
        ("add ra0.16as, r1, r1", 0xddcc_7fff),
        ("sub ra0.8cs, r1, r2", 0xdd00_bbaa),
        ("add ra0.32s, r2, r2", 0x7fff_ffff),
        ("fadd ra0.16af, r3, r3", 0xddcc_3c00),
        ("fmul ra0.8dsf, r3, r3", 0x40cc_bbaa),
    ];
    let prologue = "ldi ra0, 0xddccbbaa\nldi r1, 0x12345\nldi r2, 0x70000000\nldi r3, 0.5";
    for (word, result) in cases {
        assert_eq!(
            Rig::new().registers(&format!("{prologue}\n{word}")).a[0],
            [result; 16],
            "{word}"
        );
    }
    stops(
        StopKind::Undefined,
        &[&format!("{prologue}\nadd ra0.16a, r2, r2")],
    );
}

#[test]
fn rotation() {
    for distance in 1..16 {
        let expected = elements(|i| (i + 16 - distance) % 16);
        assert_eq!(
            r0(&format!("mov r1, elem_num\nnop\nmov r0, r1 >> {distance}")),
            expected
        );
        assert_eq!(
            r0(&format!(
                "mov r1, elem_num\nldi r5rep, {distance}\nnop\nmov r0, r1 << r5"
            )),
            expected
        );
    }
    assert_eq!(
        r0("mov ra0, elem_num\nnop\nmov r0, ra0 >> 1"),
        elements(|i| i / 4 * 4 + (i + 3) % 4)
    );
}

#[test]
fn replication() {
    assert_eq!(r0("add r5rep, elem_num, 3\nmov r0, r5"), [3; 16]);
    assert_eq!(r0("mov r5quad, elem_num\nmov r0, r5"), elements(|i| i & !3));
    assert_eq!(
        r0("mov r5rep, 1\nmov.setf -, elem_num\nmov.ifz r5rep, 2\nmov.ifnz r5rep, 3\nmov r0, r5"),
        [2; 16]
    );
}

/// An operation's name, and a plain model of it.
type Model = (&'static str, fn(u32, u32) -> u32);
const ADD_MODELS: [Model; 4] = [
    ("add", u32::wrapping_add),
    ("xor", |a, b| a ^ b),
    ("or", |a, b| a | b),
    ("ror", u32::rotate_right),
];
const CONDITIONS: [&str; 3] = ["", ".ifn", ".ifnn"];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Covers the reordering and merging of micro-operations.
    #[test]
    fn paired_words_match_a_plain_model(
        words in prop::collection::vec((prop::array::uniform8(0..4_usize), 0..3_usize, 0..3_usize, any::<bool>()), 1..12),
    ) {
        let mut source = "mov.setf -, 0\n".to_owned();
        let mut model = [0, 1, 2, 3].map(|index| elements(|i| (0x9e37_79b9_u32 >> index).rotate_right(i)));
        let mut negative = [false; 16];
        for index in 0..4 {
            source += &format!("ldi r{index}, {:#x}\nror r{index}, r{index}, elem_num\n", 0x9e37_79b9_u32 >> index);
        }
        for ([op, d, a, b, offset, x, y, distance], add_if, mul_if, setf) in words {
            let (e, (name, apply)) = ((d + 1 + offset % 3) % 4, ADD_MODELS[op]);
            let suffix = if setf { ".setf" } else { "" };
            let (add_suffix, mul_suffix) = (CONDITIONS[add_if], CONDITIONS[mul_if]);
            source += &format!("nop\n{name}{add_suffix}{suffix} r{d}, r{a}, r{b}; mul24{mul_suffix} r{e}, r{x} >> {distance}, r{y} >> {distance}\n");
            let old = model;
            for i in 0..16 {
                let (holds, from) = ([true, negative[i], !negative[i]], (i + 16 - distance) % 16);
                if holds[add_if] {
                    model[d][i] = apply(old[a][i], old[b][i]);
                    negative[i] = if setf { model[d][i] >> 31 == 1 } else { negative[i] };
                }
                if holds[mul_if] {
                    model[e][i] = (old[x][from] & 0xff_ffff).wrapping_mul(old[y][from] & 0xff_ffff);
                }
            }
        }
        prop_assert_eq!(&Rig::new().registers(&source).accumulators[..4], &model[..], "{}", source);
    }
}
