//! Seeded property tests: no input makes anything panic, and disassembly loses nothing.

use std::fs;
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use vc4_qasm::{assemble, assemble_file, check, disassemble};

use crate::fixtures::sources;

static WORDS: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let words = |path| assemble_file(path).unwrap().words().to_vec();
    sources().into_iter().flat_map(words).collect()
});

static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let common = fs::read_to_string(crate::fixture("common.qinc")).unwrap();
    let text = |path| {
        fs::read_to_string(path)
            .unwrap()
            .replace(".include \"common.qinc\"", &common)
    };
    sources().into_iter().map(text).collect()
});

const FRAGMENTS: &[&str] = &[
    "",
    "\n",
    ",",
    ";",
    "(",
    ")",
    "[",
    "-",
    ":",
    "r:1f",
    ".8a",
    ".setf",
    ".ifz",
    " << r5",
    " >> 63",
    " / 0",
    " ** 63",
    "0x8000000000000000",
    "1.5",
    "ra31",
    "unif",
    "\n.endm\n",
    "\n.else\n",
    "\"",
    "é",
];

/// Any word, or a real one, or a real one with a bit flipped.
fn word() -> impl Strategy<Value = u64> {
    let flipped = (select(&WORDS[..]), 0..64).prop_map(|(word, bit)| word ^ (1_u64 << bit));
    prop_oneof![any::<u64>(), select(&WORDS[..]), flipped]
}

/// A fixture with a few of its space-separated pieces replaced.
fn damaged_source() -> impl Strategy<Value = String> {
    let edits = vec((any::<Index>(), select(FRAGMENTS)), 1..4);
    (select(&TEXTS[..]), edits).prop_map(|(text, edits)| {
        let mut pieces: Vec<_> = text.split(' ').collect();
        for (index, fragment) in edits {
            *index.get_mut(&mut pieces) = fragment;
        }
        pieces.join(" ")
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_word_survives_disassembly(word in word()) {
        let program = assemble(&disassemble(word)).unwrap();
        prop_assert_eq!(program.words(), [word]);
    }

    #[test]
    fn violations_point_into_the_program(words in vec(word(), 0..60)) {
        for violation in check(&words) {
            prop_assert!(violation.index.max(violation.cause.unwrap_or(0)) < words.len());
            prop_assert!((1..=31).contains(&violation.restriction));
        }
    }

    #[test]
    fn a_damaged_source_assembles_or_names_a_line(source in damaged_source()) {
        match assemble(&source) {
            Ok(program) => prop_assert!(program.location(program.words().len()).is_none()),
            Err(error) => {
                let line = error.location().unwrap().line();
                prop_assert!((1..=source.lines().count()).contains(&line));
            }
        }
    }
}
