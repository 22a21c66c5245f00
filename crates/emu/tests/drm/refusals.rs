//! What the render node takes and draws, and what it refuses.

use std::io::ErrorKind;

use vc4_emu::{Board, Model, Setup, Surprise};

use crate::client::{
    CLEAR_COLOUR, Client, FRAGMENT, NODE, OUTPUT, TILES, VERTEX, stock_board, vertex_shader,
};
use crate::shaders::{END, TILE_WORDS, WRITE, labelled_tile};

/// Copies the word at byte 8 of a buffer, in a block that has to reset the uniforms.
fn use_lookup(client: &mut Client, [limit, base]: [u32; 2]) {
    let source = format!(
        "mov r0, 8\nnop\nbrr -, r:next\nnop\nnop\nnop\nnext:\nldi r1, 4\nadd unif_addr, r1, unif
        nop\nmax r0, r0, 0\nmin r0, r0, unif\nadd t0s, r0, unif\nnop; ldtmu0
        mov r0, r4\n{WRITE}\n{END}"
    );
    client.job.handles[FRAGMENT] = client.shader(&source).unwrap();
    client.job.handles.push(client.buffer(4096).unwrap());
    client.map(5, 4096).store(4092, &[700]);
    client.job.uniforms = vec![5, 0, limit, base];
}

#[test]
fn a_job_draws_on_every_board() {
    for model in [Model::Zero, Model::Pi3] {
        let board = Board::new(model, Setup::StockUser);
        let mut client = Client::new(&board);
        client.job.uniforms = vec![1 << 24];
        client.run().unwrap();
        let expected = [0, 32, 64].map(|top| labelled_tile([0, top], 1 << 24));
        assert!(client.output() == expected.concat());
        assert_eq!(board.violations(), [""; 0]);
        assert_eq!(board.take_uniforms(), [[1 << 24]]);
        let launch = client.process.last_job_time() - board.take_jobs()[0].time();
        assert_eq!(launch.as_micros(), 450);
    }
}

#[test]
fn only_the_tiles_within_the_bounds_are_stored_and_they_are_cleared_first() {
    let mut client = Client::new(&stock_board());
    client.job.arguments[14] = 2 << 24 | 1 << 8;
    client.job.packet(102)[7] = 64;
    client.run().unwrap();
    let (untouched, cleared) = (vec![0; TILE_WORDS], vec![CLEAR_COLOUR; TILE_WORDS]);
    assert!(client.output() == [untouched, labelled_tile([0, 32], 0), cleared].concat());
}

#[test]
fn lookups_and_resets_of_the_uniforms_get_their_addresses() {
    let board = stock_board();
    let mut client = Client::new(&board);
    use_lookup(&mut client, [8, 4084]);
    client.run().unwrap();
    assert_eq!(board.violations(), [""; 0]);
    assert_eq!(client.output()[..5], [700, 700, 700, 700, 701]);
}

#[test]
fn each_surprise_changes_the_output() {
    use Surprise::{LaneOrder, OneSample, PixelLayout, SampleOrder, TileLayout};
    let output = |board: &Board| {
        let mut client = Client::new(board);
        let source =
            format!("and r1, elem_num, 3\nshl r1, r1, 8\nadd r0, r1, x_coord\n{WRITE}\n{END}");
        client.job.handles[FRAGMENT] = client.shader(&source).unwrap();
        client.run().unwrap();
        client.output()
    };
    let usual = output(&stock_board());
    for surprise in [SampleOrder, OneSample, LaneOrder, PixelLayout, TileLayout] {
        assert!(output(&stock_board().with_surprise(surprise)) != usual);
    }
}

#[test]
fn bad_jobs_are_refused_with_the_reason() {
    type Mutation = fn(&mut Client);
    let by_linux: [(Mutation, &str); 14] = [
        (|c| drop(c.job.packets.pop()), "does not end"),
        (|c| c.job.packet(64)[0] = 65, "packet 65"),
        (|c| c.job.packet(112)[15] = 3, "64-bit"),
        (|c| c.job.packet(33)[6] = 200, "vertex outside"),
        (|c| c.job.arguments[10] = 0, "more shader states"),
        (|c| c.job.arguments[37] = 16, "unknown flags"),
        (|c| c.job.arguments[28] = 8, "misaligned"),
        (|c| c.job.arguments[27] = 0, "used as data"),
        (|c| c.job.record[0] = 3, "used as a shader"),
        (|c| c.job.record[16] = 0, "threading"),
        (|c| c.job.record[12] = 9, "beyond the job's handles"),
        (|c| c.job.handles[OUTPUT] = 9999, "names no buffer"),
        (|c| c.job.uniforms.clear(), "too few uniforms"),
        (|c| use_lookup(c, [12, 4084]), "leave its buffer"),
    ];
    let by_the_emulator: [(Mutation, &str); 9] = [
        (|c| c.job.arguments[10] = 2, "more records"),
        (|c| c.job.arguments[10] = u32::MAX, "more records"),
        (|c| c.job.arguments[28] = 16, "overruns"),
        (|c| c.job.arguments[20] = 4, "rendering mode"),
        (|c| c.job.packet(96)[1] = 3, "configuration"),
        (|c| c.job.packet(102)[5] = 31, "through quads"),
        (|c| c.job.packet(103)[1] = 16, "leaves part"),
        (
            |c| c.set_triangle([[0, 0], [64, 0], [0, 191]]),
            "leaves part",
        ),
        (
            |c| c.job.handles[VERTEX] = c.shader(&vertex_shader(2)).unwrap(),
            "write 3",
        ),
    ];
    for (cases, who) in [(&by_linux[..], "Linux"), (&by_the_emulator, "the emulator")] {
        for (mutate, reason) in cases {
            let board = stock_board();
            let mut client = Client::new(&board);
            mutate(&mut client);
            let error = client.submit().expect_err(reason).to_string();
            assert!(error.starts_with(who) && error.contains(reason), "{error}");
            assert_eq!(
                (board.violations(), board.take_jobs()),
                (vec![error], vec![])
            );
        }
    }
}

#[test]
fn a_shader_must_pass_the_validator() {
    let client = Client::new(&stock_board());
    let error = client.shader(&format!("mov t0s, unif\n{END}")).unwrap_err();
    assert!(error.to_string().starts_with("Linux refuses a shader"));
}

#[test]
fn the_node_needs_the_driver_and_the_group() {
    let cases = [
        (Setup::Stock, None),
        (Setup::TrixieUser, None),
        (Setup::Mainline, None),
        (Setup::StockGuest, Some(ErrorKind::PermissionDenied)),
        (Setup::FirmwareOwned, Some(ErrorKind::NotFound)),
        (Setup::DriverUnbound, Some(ErrorKind::NotFound)),
    ];
    for (setup, expected) in cases {
        let outcome = Board::new(Model::Pi3, setup).start_process().open(NODE);
        assert_eq!(outcome.err().map(|error| error.kind()), expected);
    }
    let board = Board::default();
    assert!(board.start_process().open("/dev/mem").is_ok());
    assert!(board.as_user().start_process().open("/dev/mem").is_err());
}

#[test]
fn a_cached_buffer_needs_its_syncs() {
    for syncs in [true, false] {
        let board = stock_board();
        let mut client = Client::new(&board);
        let (heap, len) = (
            client.process.open("/dev/dma_heap/linux,cma"),
            4 * TILES * TILE_WORDS,
        );
        let mut request = [len as u32, 0, 0, 0x8_0002, 0, 0];
        heap.unwrap().ioctl(0xC018_4800, &mut request).unwrap();
        let mut import = [0, 0, request[2]];
        client.node.ioctl(0xC00C_642E, &mut import).unwrap();
        let file = client.process.adopt(request[2]).unwrap();
        let mut mapping = file.into_cached_mapping(len).unwrap();
        client.job.handles[OUTPUT] = import[0];
        client.run().unwrap();
        if syncs {
            mapping.ioctl(0x4008_6200, &[1, 0]).unwrap();
        }
        assert_eq!(mapping.bytes()[4] == 4, syncs);
        assert_eq!(board.violations().is_empty(), syncs);
    }
}
