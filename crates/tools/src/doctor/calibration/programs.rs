//! The calibration programs, written from the descriptions of the measurements.
//!
//! They lack the three words that end a thread, which the bench adds.

/// Runs `body` as often as the first uniform says, after `prologue`. The last three words of the
/// loop are `delay_slots`.
fn repeat(prologue: &str, body: &str, delay_slots: [&str; 3]) -> String {
    let delay_slots = delay_slots.join("\n");
    format!(
        "mov r3, unif
        {prologue}
        :again
        {body}
        sub.setf r3, r3, 1
        brr.anynz -, r:again
        {delay_slots}
        read vw_wait"
    )
}

const NOPS: [&str; 3] = ["nop"; 3];
/// DMA set-ups for memory rows of 16 words, without their number.
const HORIZONTAL_STORE: u32 = 0x8010_4000;
const VERTICAL_STORE: u32 = 0x8010_0000;

/// Seven words that make two semaphore operations.
pub(super) fn semaphores(first: &str, second: &str) -> String {
    repeat("", &format!("{first}\n{second}"), NOPS)
}

/// Loads whole vectors from the address in the second uniform. The loop's own words overlap the
/// transfer, here and in `stores`, so all of the measured time is charged to the hardware.
pub(super) fn loads(vectors: u32) -> String {
    let setup = 0x8300_1000 | (vectors % 16) << 16;
    repeat(
        &format!("mov r0, unif\nldi vr_setup, {setup}"),
        "mov vr_addr, r0",
        ["nop", "nop", "read vr_wait"],
    )
}

pub(super) fn stores(vectors: u32) -> String {
    repeated_store(HORIZONTAL_STORE | (vectors % 128) << 23)
}

/// As `stores`, but each 16 words come from a VPM column. There are 16 columns at most.
pub(super) fn vertical_stores(columns: u32) -> String {
    repeated_store(VERTICAL_STORE | columns << 23)
}

fn repeated_store(setup: u32) -> String {
    let prologue = format!(
        "mov r0, unif
        ldi vw_setup, 0x1a00
        .rep row, 64
            mov vpm, r0
        .endr
        ldi vw_setup, 0xc0000000
        ldi vw_setup, {setup}"
    );
    repeat(&prologue, "mov vw_addr, r0", ["nop", "nop", "read vw_wait"])
}

/// Fills memory with stores of `rows` vectors and takes no lock. Uniforms: count, address, first
/// VPM row.
pub(super) fn unlocked_stores(rows: u32) -> String {
    let (setup, bytes) = (HORIZONTAL_STORE | rows << 23, 64 * rows);
    let prologue = format!(
        "mov r0, unif
        mov r1, unif
        ldi r2, 0x1a00
        or vw_setup, r2, r1
        .rep row, {rows}
            mov vpm, r0
        .endr
        shl r1, r1, 7
        ldi r2, {setup}
        or r1, r1, r2
        ldi r2, {bytes}
        ldi vw_setup, 0xc0000000"
    );
    let body = "read vw_wait\nmov vw_setup, r1\nmov vw_addr, r0\nadd r0, r0, r2";
    repeat(&prologue, body, NOPS)
}

/// Reads the same `reads` uniforms over and over, with `gap` nops after each.
pub(super) fn uniforms(reads: usize, gap: usize) -> String {
    let body = format!("mov r0, unif\n{}", "nop\n".repeat(gap)).repeat(reads);
    repeat("mov r1, unif", &body, ["mov unif_addr, r1", "nop", "nop"])
}

pub(super) fn straight(words: usize) -> String {
    "nop\n".repeat(words - 3)
}

/// A loop of `words` words. It starts after as many turns of a short one as the second uniform says.
pub(super) fn long_loop(words: usize) -> String {
    let delay = "mov r0, unif\n:delay\nsub.setf r0, r0, 1\nbrr.anynz -, r:delay\nnop\nnop\nnop";
    repeat(delay, &"nop\n".repeat(words - 5), NOPS)
}

/// Makes four TMU requests a turn for the same 16 words, `stride` bytes apart from the address in
/// the second uniform on.
pub(super) fn gathers(stride: u32) -> String {
    let prologue = format!("ldi r0, {stride}\nmul24 r0, r0, elem_num\nadd r0, r0, unif");
    let body = "mov t0s, r0\n".repeat(4) + "ldtmu0";
    repeat(&prologue, &body, ["ldtmu0"; 3])
}

/// Reads the addresses in the second and third uniform in turn.
pub(super) fn alternating_reads() -> String {
    repeat(
        "mov r0, unif\nmov r1, unif",
        "mov t0s, r0\nldtmu0\nmov t0s, r1\nldtmu0",
        NOPS,
    )
}

/// Follows a chain of pointers from the second uniform on, one link a turn.
pub(super) fn pointer_chase() -> String {
    repeat(
        "mov t0s, unif\nldtmu0",
        "mov t0s, r4",
        ["nop", "nop", "ldtmu0"],
    )
}

/// Reads consecutive vectors from the address in the second uniform, two a turn.
pub(super) fn stream() -> String {
    let prologue = "shl r0, elem_num, 2\nadd r0, r0, unif\nldi r1, 64";
    repeat(
        prologue,
        "mov t0s, r0\nadd r0, r0, r1\nmov t1s, r0",
        ["add r0, r0, r1", "ldtmu0", "ldtmu1"],
    )
}

/// Adds vectors the way QPULib's code does: each QPU has a VPM column of its own, moves 16 rows of
/// one word a transfer, and takes no lock. Uniforms: count, a, b, c, column.
pub(super) fn vector_sum(prefetch: bool) -> String {
    let prologue = "
        mov ra0, unif
        mov ra1, unif
        mov ra2, unif
        mov r0, unif
        ldi rb0, 64
        ldi r1, 0x80101000
        or rb1, r1, r0              # DMA load into rows 0 to 15
        ldi r1, 0x100200
        or rb2, r1, r0              # read them
        ldi r1, 0x210
        or rb3, r1, r0              # write rows 16 to 31
        shl r0, r0, 3
        ldi r1, 0x88014800
        or rb4, r1, r0              # DMA store from there
        ldi vr_setup, 0x90000004
        ldi vw_setup, 0xc0000000
        shl r2, elem_num, 2";
    let store = "mov vw_setup, rb3\nadd vpm, r0, r1\nmov vw_setup, rb4\nmov vw_addr, ra2";
    let advance = [
        "add ra0, ra0, rb0",
        "add ra1, ra1, rb0",
        "add ra2, ra2, rb0",
    ];
    if prefetch {
        let request = "add t0s, ra0, r2\nadd t0s, ra1, r2";
        let collect = "ldtmu0\nmov r0, r4; ldtmu0\nmov r1, r4";
        let prologue = format!(
            "{prologue}\n{request}\n{collect}\n{}\n{}\nnop",
            advance[0], advance[1]
        );
        repeat(
            &prologue,
            &format!("{request}\nread vw_wait\n{store}\n{collect}"),
            advance,
        )
    } else {
        let load = |value: &str, address: &str| {
            format!(
                "mov vr_setup, rb1\nmov vr_addr, {address}\nread vr_wait\nmov vr_setup, rb2\nnop\nnop\nnop\nmov {value}, vpm"
            )
        };
        let body = format!(
            "{}\n{}\n{store}\nread vw_wait",
            load("r0", "ra0"),
            load("r1", "ra1")
        );
        repeat(prologue, &body, advance)
    }
}
