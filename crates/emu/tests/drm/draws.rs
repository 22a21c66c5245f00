//! Draws on the bare GPU.

use std::collections::BTreeSet;

use vc4_emu::{Config, Draw, Gpu, Program, Report, Stop, StopKind};

use crate::shaders::{END, LABEL, TILE_WORDS, WRITE, assemble, labelled_tile, labeller};

const TILE: [u16; 4] = [0, 0, 32, 32];

/// Draws each window with its position, times 2^20, as the first uniform.
fn render(
    gpu: &mut Gpu,
    source: &str,
    tiles: [u8; 2],
    windows: &[[u16; 4]],
) -> Result<(Report, Vec<u32>), Stop> {
    let mut words = vec![0; TILE_WORDS * usize::from(tiles[0] * tiles[1])];
    let memory = gpu.memory_mut();
    let (code, output) = (memory.load_code(&assemble(source)), memory.load(&words));
    let (code, output) = (code.unwrap(), output.unwrap());
    let draw = |(&window, position): (_, u32)| {
        let uniforms = memory.load(&[position << 20, output]).unwrap();
        let program = Program { code, uniforms };
        Draw { program, window }
    };
    let draws: Vec<_> = windows.iter().zip(0..).map(draw).collect();
    let report = gpu.render(output, tiles, &draws)?;
    gpu.memory().read(output, &mut words).unwrap();
    Ok((report, words))
}

fn one_tile(config: Config, source: &str, windows: &[[u16; 4]]) -> (Report, Vec<u32>) {
    render(&mut Gpu::new(config), source, [1, 1], windows).unwrap()
}

#[test]
fn samples_land_where_mesa_reads_them_however_quads_are_grouped() {
    let corners = [[0, 0], [32, 0], [0, 32], [32, 32]];
    let expected = corners.map(|corner| labelled_tile(corner, 0)).concat();
    let plain = Config::default();
    for config in [plain, plain.shuffle(7), plain.ragged(true)] {
        let gpu = &mut Gpu::new(config);
        let (report, words) = render(gpu, &labeller(), [2, 2], &[[0, 0, 64, 64]]).unwrap();
        assert!(words == expected);
        let invocations = report.instructions / assemble(&labeller()).len() as u64;
        assert_eq!(invocations > 256, config.ragged);
    }
}

#[test]
fn the_later_draw_wins_and_uncovered_pixels_hold_garbage() {
    let (_, words) = one_tile(
        Config::default(),
        &labeller(),
        &[[0, 0, 4, 2], [2, 0, 2, 2]],
    );
    assert_eq!(words[..16], labelled_tile([0, 0], 0)[..16]);
    assert_eq!(words[16..32], labelled_tile([0, 0], 1 << 20)[16..32]);
    assert!(!words[32..].contains(&0));
}

#[test]
fn the_seed_alone_decides_which_quads_and_qpus_meet() {
    let source = format!("mov r0, elem_num\nadd r0, r0, qpu_num\n{WRITE}\n{END}");
    let layout = |seed| one_tile(Config::default().shuffle(seed), &source, &[TILE]).1;
    assert!(layout(1) == layout(1));
    assert_eq!(BTreeSet::from_iter((0..4).map(layout)).len(), 4);
}

#[test]
fn a_trace_shows_addresses_and_not_data() {
    let trace = |body: &str, secret: u32| {
        let gpu = &mut Gpu::new(Config::default().trace(true));
        let source = format!("ldi r0, {secret}\nmov r1, unif\n{body}\n{WRITE}\n{END}");
        render(gpu, &source, [1, 1], &[TILE]).unwrap();
        gpu.take_trace()
    };
    assert_eq!(trace("nop", 4), trace("nop", 8));
    let lookup = "add t0s, r0, unif\nnop; ldtmu0";
    assert_ne!(trace(lookup, 4), trace(lookup, 8));
}

#[test]
fn registers_that_are_left_unwiped_are_named() {
    let unwiped = |source: &str| one_tile(Config::default(), source, &[TILE]).0.unwiped;
    assert_eq!(unwiped(&labeller()), [""; 0]);
    let careless = format!("{LABEL}\nmov rb3, r0\nmov.setf r1, 0\n{WRITE}\n{END}");
    assert_eq!(unwiped(&careless), ["rb3", "r0", "the Z flag"]);
    let wipe = "mov log, 1.0\nmov r0, 0\nmov.setf -, 1";
    let careful = format!("{LABEL}\nmov recip, r0\n{WRITE}\n{wipe}\n{END}");
    assert_eq!(unwiped(&careful), [""; 0]);
}

#[test]
fn what_a_board_might_do_otherwise_stops_the_run() {
    use StopKind::{Restriction, Undefined, Unwritten};
    let start = "mov r0, 0\nnop";
    let cases = [
        (format!("mov r0, ra15\nnop\n{WRITE}\n{END}"), Unwritten),
        (format!("mov r0, 0\n{WRITE}\n{END}"), Restriction(29)),
        (format!("{start}\nmov tlbm, r0\n{WRITE}\n{END}"), Undefined),
        (format!("{start}\n{WRITE}\nmov tlbm, r0\n{END}"), Undefined),
        (format!("{start}\nnop; sbwait\n{END}"), Undefined),
        (format!("{start}\n{WRITE}\nthrend\nnop\nnop"), Undefined),
        (
            format!("{start}\nldi vw_setup, 0x1a00\n{WRITE}\n{END}"),
            Undefined,
        ),
        (format!("{start}\nmov r1, mutex\n{WRITE}\n{END}"), Undefined),
        (format!("{start}\nnop; thrsw\n{WRITE}\n{END}"), Undefined),
    ];
    for (source, kind) in cases {
        let stop = render(&mut Gpu::default(), &source, [1, 1], &[TILE]).unwrap_err();
        assert_eq!(stop.kind, kind, "{source}: {stop}");
    }
    let odd = render(&mut Gpu::default(), &labeller(), [1, 1], &[[1, 0, 2, 2]]);
    assert_eq!(odd.unwrap_err().kind, StopKind::BadLaunch);
}

#[test]
fn no_invocation_inherits_a_register() {
    // Only the first draw writes r1, and it has enough invocations to reach every QPU.
    let source = format!("mov.setf r0, unif\nmov.ifz r1, 0\nmov r0, r1\n{WRITE}\n{END}");
    assert!(render(&mut Gpu::default(), &source, [1, 1], &[TILE]).is_ok());
    let stop = render(&mut Gpu::default(), &source, [1, 1], &[TILE, TILE]).unwrap_err();
    assert_eq!(stop.kind, StopKind::Unwritten);
}

#[test]
fn a_tile_may_read_its_own_memory_but_not_an_earlier_tiles() {
    let source = format!("mov r0, unif\nmov t0s, unif\nnop; ldtmu0\n{WRITE}\n{END}");
    let run = |window| render(&mut Gpu::default(), &source, [1, 2], &[window]);
    assert!(run(TILE).is_ok());
    let stop = run([0, 32, 32, 32]).unwrap_err();
    assert_eq!(stop.kind, StopKind::Restriction(26));
}

#[test]
fn a_tile_costs_its_waves_of_twelve_and_its_store() {
    let source = format!("{LABEL}\n.rep i, 400\nnop\n.endr\n{WRITE}\n{END}");
    let wave = assemble(&source).len() as u64;
    let slots = |config, tiles, windows: &[[u16; 4]]| {
        let outcome = render(&mut Gpu::new(config), &source, [1, tiles], windows);
        outcome.unwrap().0.slots
    };
    let nominal = Config::default();
    // The second tile finds the code in the caches.
    let second_tile =
        |rows: u16| slots(nominal, 2, &[[0, 0, 32, 32 + rows]]) - slots(nominal, 1, &[TILE]);
    assert_eq!(second_tile(0), 938);
    for (rows, waves) in [(6, 1), (30, 5), (32, 6)] {
        assert_eq!((second_tile(rows) - 938) / wave, waves);
    }
    assert!(slots(nominal.pessimistic(true), 1, &[TILE]) > slots(nominal, 1, &[TILE]) + 937);
}
