//! Every field of the DMA set-up words.

use vc4_emu::{Config, StopKind};

use crate::rig::{FILL, PATTERN, Rig, STORE_ROW, WRITE_ROW, elements, r0, stops};

const HORIZONTAL: u32 = 1 << 14;
const BLOCK_MODE: u32 = 1 << 16;
const VERTICAL: u32 = 1 << 11;

/// A vertical store of `rows` memory rows of `items` words, from VPM row `y` and column `x`.
fn store_shape(rows: u32, items: u32, y: u32, x: u32) -> u32 {
    rows << 23 | items << 16 | y << 7 | x << 3
}

/// A horizontal load of the same, whose rows lie `step` apart in the VPM.
fn load_shape(rows: u32, items: u32, step: u32, y: u32, x: u32) -> u32 {
    items << 20 | rows << 16 | step << 12 | y << 4 | x
}

fn store(shape: u32, gap: u32) -> String {
    let (setup, gap) = (2 << 30 | shape, 3 << 30 | gap);
    format!("{FILL}\nldi vw_setup, {gap}\nldi vw_setup, {setup}\nmov vw_addr, unif\nread vw_wait")
}

fn load(shape: u32, pitch: u32) -> String {
    let (setup, pitch) = (1 << 31 | shape, 9 << 28 | pitch);
    format!("ldi vr_setup, {pitch}\nldi vr_setup, {setup}\nmov vr_addr, unif\nread vr_wait")
}

/// The rig after `source` has run on a buffer that holds the widest spacing.
fn after(config: Config, source: &str) -> Rig {
    let mut rig = Rig::with_buffer(config, 1 << 17);
    rig.run(&[source]).unwrap_or_else(|stop| panic!("{stop}"));
    rig
}

fn stored(shape: u32, gap: u32, words: usize) -> Vec<u32> {
    after(Config::default(), &store(shape, gap)).contents(words)
}

/// Which word of the buffer each VPM word holds after a load.
fn loaded(shape: u32, pitch: u32) -> [[u32; 16]; 64] {
    let rig = after(Config::default(), &load(shape, pitch));
    let places = |row: [u32; 16]| row.map(|word| word.wrapping_sub(PATTERN));
    rig.gpu.vpm().map(places)
}

#[test]
fn stores_follow_their_shape() {
    let shape = store_shape(2, 3, 1, 2);
    assert_eq!(
        stored(shape | HORIZONTAL, 4, 7),
        [18, 19, 20, PATTERN + 3, 34, 35, 36]
    );
    assert_eq!(stored(shape, 0, 7), [18, 34, 50, 19, 35, 51, PATTERN + 6]);
    let whole_vpm = store_shape(64, 16, 0, 0) | HORIZONTAL;
    assert_eq!(stored(whole_vpm, 0, 1024), Vec::from_iter(0..1024));
    assert_eq!(
        stored(store_shape(1, 16, 48, 15), 0, 16),
        elements(|i| 16 * (48 + i) + 15)
    );
}

#[test]
fn a_gap_has_16_bits() {
    let words = stored(store_shape(2, 1, 0, 0) | HORIZONTAL, 0xfffc, 0x4001);
    assert_eq!([words[0], words[0x4000]], [0, 16]);
}

/// As every store of QPULib does.
#[test]
fn block_mode_steps_down_a_column_of_single_words() {
    let column = store_shape(16, 1, 32, 5) | HORIZONTAL;
    assert_eq!(
        stored(column, BLOCK_MODE, 16),
        elements(|i| 16 * (32 + i) + 5)
    );
    assert_eq!(stored(column, BLOCK_MODE | 4, 3), [517, PATTERN + 1, 533]);
}

#[test]
fn loads_follow_their_shape() {
    let rows = loaded(4 << 24 | load_shape(2, 0, 3, 5, 0), 0);
    assert_eq!([rows[5], rows[8]], [elements(|i| i), elements(|i| 32 + i)]);
    assert_eq!(loaded(load_shape(0, 2, 1, 48, 14), 8)[63][14..], [30, 31]);
    let rows = loaded(VERTICAL | load_shape(2, 2, 0, 0, 3), 20);
    assert_eq!([0, 1, 16, 17].map(|row| rows[row][3]), [0, 1, 5, 6]);
    // As every load of QPULib does.
    let rows = loaded(VERTICAL | load_shape(0, 1, 1, 16, 7), 4);
    assert_eq!(elements(|i| rows[16 + i as usize][7]), elements(|i| i));
}

/// py-videocore's sgemm has a pitch of 12,288 bytes.
#[test]
fn a_pitch_has_14_bits_or_is_a_power_of_two() {
    let second_row =
        |power: u32, pitch| loaded(power << 24 | load_shape(2, 0, 1, 0, 0), pitch)[1][0];
    assert_eq!(second_row(0, 12_288), 3072);
    assert_eq!(second_row(0, 0x3ffc), 0xfff);
    assert_eq!(second_row(1, 64), 4);
    assert_eq!(second_row(15, 64), 1 << 16);
}

#[test]
fn untested_and_reserved_setups_stop() {
    let row = store_shape(1, 16, 0, 0) | HORIZONTAL;
    let (rows, two_rows) = (store_shape(2, 3, 0, 0), load_shape(2, 4, 1, 0, 0));
    for (source, cause) in [
        (store(row | 1 << 3, 0), "past VPM column 15"),
        (store(store_shape(2, 3, 0, 15), 0), "past VPM column 15"),
        (store(row | 64 << 7, 0), "past VPM row 63"),
        (store(store_shape(1, 16, 49, 0), 0), "past VPM row 63"),
        (
            store(store_shape(0, 1, 0, 0) | HORIZONTAL, 0),
            "past VPM row 63",
        ),
        (store(row | 4, 0), "8- or 16-bit"),
        (store(row | 1, 0), "reserved"),
        (store(row | 1 << 15, 0), "reserved"),
        (store(rows | HORIZONTAL, BLOCK_MODE), "block mode"),
        (store(store_shape(2, 1, 0, 0), BLOCK_MODE), "block mode"),
        (store(rows, 1 << 17), "so large a gap"),
        (store(rows, 2), "misaligned"),
        (load(two_rows | 13, 16), "past VPM column 15"),
        (load(two_rows | 63 << 4, 16), "past VPM row 63"),
        (load(two_rows | 1 << 10, 16), "past VPM row 63"),
        (load(two_rows | 2 << 28, 16), "8- or 16-bit"),
        (load(two_rows | VERTICAL, 16), "VPM pitch other than 16"),
        (load(two_rows, 1 << 14), "so large a gap or pitch"),
        (load(two_rows, 18), "misaligned"),
        ("ldi vw_setup, 0x40000000".into(), "reserved"),
        ("ldi vr_setup, 0x101b00".into(), "reserved"),
    ] {
        let stop = stops(StopKind::Undefined, &[&source]).to_string();
        assert!(stop.contains(cause), "{stop} lacks `{cause}`");
    }
}

#[test]
fn a_lenient_run_follows_the_guide_where_nothing_was_tested() {
    let lenient = Config::default().lenient(true);
    let stored = |shape, gap| after(lenient, &store(shape | HORIZONTAL, gap)).contents(6);
    assert_eq!(
        stored(store_shape(2, 3, 1, 12), BLOCK_MODE),
        [28, 29, 30, 31, 32, 33]
    );
    assert_eq!(
        stored(store_shape(1, 1, 0, 3) | 4, 0)[..2],
        [0x303, PATTERN + 1]
    );
}

/// The set-up and the outcome are those of maazl/vc4asm issue 27.
#[test]
fn a_vertical_store_repeats_its_column_after_16_words() {
    let source = format!(
        "{FILL}\nldi vw_setup, 0xc0000000\nldi vw_setup, 0x88200000\nmov vw_addr, unif\nread vw_wait"
    );
    stops(StopKind::Undefined, &[&source]);
    let mut rig = Rig::with(Config::default().lenient(true));
    rig.run(&[&source]).unwrap();
    assert_eq!(rig.contents(32), [elements(|row| 16 * row); 2].concat());
}

#[test]
fn polling_the_busy_register_counts_as_a_wait() {
    let poll = ":poll\nmov.setf -, vw_busy\nbrr.anynz -, r:poll\nadd r0, r0, 1\nnop\nnop";
    assert!(r0(&format!("mov r0, 0\n{WRITE_ROW}\n{STORE_ROW}\n{poll}"))[0] > 1);
}
