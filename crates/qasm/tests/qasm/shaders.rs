//! Shaders for Linux's vc4 driver: its rules, the layout that it expects, and our rules on top.

use vc4_qasm::Program;
use vc4_qasm::drm::{Layout, Lookup, Refusal, Stage, Uniform, validate};

use crate::assemble;

const CLAMP: &str = "max r0, r1, 0 | min r0, r0, unif";
/// Ends a block. The branch leads to the next word either way.
const NEW_BLOCK: &str = "brr.anyz -, r:1f | nop | nop | nop | :1";

fn judged(body: &str) -> Result<Layout, Refusal> {
    let source = format!("nop | nop | {body} | thrend | nop | nop");
    validate(assemble(&source).unwrap().words())
}

#[track_caller]
fn assert_refused(body: &str, reason: &str) {
    let refusal = judged(body).unwrap_err();
    assert!(refusal.reason.contains(reason), "{body}: {refusal}");
}

#[test]
fn the_layout_counts_uniforms_in_the_order_of_the_text() {
    let body = format!(
        "mov r1, unif | :again | ldi r2, 8 | add unif_addr, r2, unif | {CLAMP} | \
         add t0s, r0, unif | add t1s, r0, unif | brr.anyz -, r:again | nop | nop | nop"
    );
    let layout = judged(&body).unwrap();
    let lookups = [3, 4].map(|base| Lookup::Direct { base, limit: 2 });
    assert_eq!(layout.lookups, lookups);
    assert_eq!((layout.uniform_words, layout.words), (6, 16));
    assert_eq!(layout.address_slots, [1, 5]);

    let reset_later = judged(&format!("{body} | ldi r2, 24 | add unif_addr, r2, unif")).unwrap();
    assert_eq!(reset_later.address_slots, [1, 5]);
    assert_eq!(reset_later.uniform_words, 6);

    let texture = judged("mov t0t, r0 | mov t0s, r0 | thrsw").unwrap();
    assert_eq!((texture.uniform_words, texture.threaded), (2, true));
    assert_eq!(texture.lookups, [Lookup::Texture]);
}

#[test]
fn a_lookup_needs_both_clamps_in_its_block() {
    let reset = "ldi r2, 8 | add unif_addr, r2, unif";
    for before in [
        "max r0, r1, 0",
        "min r0, r1, unif",
        "max r0, r1, 1 | min r0, r0, unif",
        "max.ifz r0, r1, 0 | min r0, r0, unif",
        "max r0, r1, 0 | min r0, unif, r0",
        "max r1, r1, 0 | min r1, r1, unif | mov r0, r1",
        &format!("{CLAMP} | mov.ifz r0, r1"),
        &format!("{CLAMP} | {NEW_BLOCK} | {reset}"),
        &format!("{CLAMP} | thrsw | nop | nop"),
    ] {
        assert_refused(&format!("{before} | add t0s, r0, unif"), "lookup's offset");
    }
    for lookup in ["mov t0s, r0", "sub t0s, r0, unif", "add t0s, unif, r0"] {
        assert_refused(&format!("{CLAMP} | {lookup}"), "a lookup must be");
    }
}

#[test]
fn each_other_rule_of_the_driver_refuses() {
    let parameters = ["mov t0t, r0"; 5].join(" | ");
    for (body, reason) in [
        ("bkpt", "signal"),
        ("loadam", "signal"),
        ("mov irq, 1", "is written"),
        ("mov vw_addr, r0", "is written"),
        ("mov mutex, r0", "is written"),
        ("mov unif_addr_rel, r0", "unif_addr_rel"),
        ("mov unif_addr, r0", "must be written by"),
        ("ldi r0, 8 | add unif_addr, r0, unif", "next uniform's"),
        ("ldi ra0.16a, 4 | add unif_addr, ra0, unif", "next uniform"),
        ("ldi r0, 4 | add.ifz unif_addr, r0, unif", "conditional"),
        ("ldi r0, 4 | add unif_addr, r0, unif; sbwait", "signal"),
        (&format!("{NEW_BLOCK} | mov r0, unif"), "before it resets"),
        ("brr ra0, r:1f | nop | nop | nop | :1", "link"),
        ("bra -, ra0 | nop | nop | nop", "register"),
        ("bra -, 0 | nop | nop | nop", "absolute"),
        ("brr -, 8 | nop | nop | nop", "past thrend"),
        ("brr -, -56 | nop | nop | nop", "out of the shader"),
        (&format!("brr -, 0 | nop | nop | {NEW_BLOCK}"), "delay"),
        (&format!("thrsw | nop | {NEW_BLOCK}"), "thread switch"),
        ("thrsw | nop | thrsw", "thread switch"),
        ("thrsw | mov r0, rb16", "above 15"),
        ("mov t0t, unif", "beside a uniform"),
        ("mov t0t, r0; mov t1t, r1", "both pipes"),
        (&parameters, "more than four"),
        (&format!("mov t0t, r0 | {NEW_BLOCK}"), "spans"),
    ] {
        assert_refused(body, reason);
    }
    for source in ["", "nop", "thrend | nop", "thrend | thrend | nop"] {
        let refusal = validate(assemble(source).unwrap().words()).unwrap_err();
        assert!(refusal.reason.contains("does not end"), "{source}");
    }
}

/// `declare kind, index, number` declares a uniform.
fn shader(body: &str) -> Program {
    let declare = ".macro declare, kind, index, number | \
                   .set DECLARED_UNIFORM, (kind << 56) + (index << 32) + number | .endm";
    assemble(&format!("{declare} | nop | nop | {body}")).unwrap()
}

fn broken(stage: Stage, body: &str) -> Vec<u8> {
    let violations = shader(body).check_shader(stage);
    violations.iter().map(|v| v.restriction).collect()
}

#[test]
fn our_rules_forbid_what_the_driver_omits() {
    const END: &str = "thrend | nop | sbdone";
    for (body, expected) in [
        ("sbwait | mov tlbm, r0", &[][..]),
        ("mov irq, 1", &[32]),
        ("srel -, 1", &[33]),
        ("mov -, mutex | mov -, mutex", &[33, 33, 28]),
        ("mov x_coord, r0", &[33]),
        ("thrsw", &[33]),
        ("mov vpm, r0", &[34]),
        ("mov tlbm, r0", &[35]),
        ("sbdone", &[35]),
    ] {
        let found = broken(Stage::Fragment, &format!("{body} | {END}"));
        assert_eq!(found, expected, "{body}");
    }
    assert_eq!(broken(Stage::Fragment, "thrend | nop | nop"), [35]);
    assert_eq!(broken(Stage::Fragment, &format!("{END} | nop")), [35, 33]);
    for stage in [Stage::Vertex, Stage::Coordinate] {
        assert_eq!(broken(stage, "mov vpm, r0 | thrend | nop | nop"), []);
        assert_eq!(broken(stage, "mov r0, y_coord | thrend | nop | nop"), [34]);
    }
}

#[test]
fn declarations_must_match_the_reads() {
    let with = |limit, base| {
        format!(
            "{limit} | {CLAMP} | {base} | add t0s, r0, unif | ldtmu0 | \
             :1 | brr.anyz -, r:1 | nop | nop | nop | thrend | nop | nop"
        )
    };
    let (limit, base) = ("declare 1, 1, 8", "declare 2, 1, 4");
    assert_eq!(broken(Stage::Vertex, &with(limit, base)), []);
    let expected = [
        Uniform::Limit { input: 1, span: 8 },
        Uniform::Base {
            input: 1,
            offset: 4,
        },
        Uniform::Address,
    ];
    assert_eq!(shader(&with(limit, base)).uniforms().unwrap(), expected);
    for (first, second) in [(base, limit), (limit, limit), (limit, "nop")] {
        assert_eq!(broken(Stage::Vertex, &with(first, second)), [36]);
    }
    assert!(assemble(".set DECLARED_UNIFORM, 4 << 56").is_err());
}

#[test]
fn whatever_is_left_unwiped_is_named() {
    let left = |body: &str| {
        let violations = shader(&format!("{body} | thrend | nop | sbdone"));
        let violations = violations.check_shader(Stage::Fragment);
        let wiping = violations.iter().find(|v| v.restriction == 37);
        wiping.map(|v| v.message.split_once("wiping ").unwrap().1.to_owned())
    };
    for (body, expected) in [
        ("not ra1, r3 | mov ra1, 0", None),
        ("mov r0, 0 | mov r1, r0; mov rb2, r0", None),
        ("not.setf rb7, r3", Some("rb7, the flags")),
        ("mov ra1, 0 | not ra1, r3", Some("ra1")),
        ("not r0, r3 | ldi.ifz r0, 0", Some("r0")),
        ("not ra0, r3 | ldi ra0.16a, 0", Some("ra0")),
        ("mov recip, r3 | mov r5rep, r3", Some("r4, r5")),
        (&format!("mov r0, 0 | {NEW_BLOCK}"), Some("r0")),
    ] {
        assert_eq!(left(body).as_deref(), expected, "{body}");
    }
}
