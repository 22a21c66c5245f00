#![doc = include_str!("../README.md")]
//!
//! # Instructions
//!
//! A line is one 64-bit word: up to two operations and a signal, separated by `;`. It has one read
//! and one write port for each of the regfiles A and B. A small immediate or a rotation takes the
//! place of B's read port and of the signal. `#` starts a comment.
//!
//! | Form | Meaning |
//! | --- | --- |
//! | `add sub shl shr asr ror min max and or xor fadd fsub fmin fmax fminabs fmaxabs` `d, a, b` | Add pipe |
//! | `not clz ftoi itof` `d, a` | Add pipe |
//! | `mul24 fmul v8muld v8min v8max` `d, a, b` | Mul pipe |
//! | `v8adds v8subs` `d, a, b` | Either pipe; a prefix `a` or `m` chooses |
//! | `mov d, a` | Either pipe. Alone, `a` may be any 32-bit constant |
//! | `ldi d, c`, `ldi d, e, c` | Load a constant, or a list of 16 two-bit values such as `[0,1,...]`; `ldipes` and `ldipeu` say signed or unsigned |
//! | `nop`, `read a` | Occupy a pipe; read a register for its side effect |
//! | `sacq -, n`, `srel -, n`, `mov -, sacq0 + n` | Decrement or increment a semaphore |
//! | `brr link, r:label`, `bra link, ra2`, `brr link, ra2, r:label` | Branch after three delay slots; `link` may be `-` |
//! | `ldtmu0 ldtmu1 thrend sbwait sbdone` | Signals; the others of fragment shaders are accepted too |
//!
//! | Operand or suffix | Spelling |
//! | --- | --- |
//! | Registers | `r0`-`r5`, `ra0`-`ra31`, `rb0`-`rb31`, `-` (discard), `r5rep`, `r5quad` |
//! | I/O | `unif unif_addr elem_num qpu_num t0s t1s tmu_noswap vpm vr_setup vw_setup vr_addr vw_addr vr_wait vw_wait vr_busy vw_busy mutex irq recip recipsqrt exp log x_coord y_coord tlbm` |
//! | Small immediates | -16 to 15, float powers of two from 1/256 to 128, any shift count, and 16 in `add` or `sub` |
//! | Flags | `.setf`; `.ifz .ifnz .ifn .ifnn .ifc .ifcc`, on the mnemonic or the destination |
//! | Branch conditions | `.all` or `.any`, then `z nz n nn c cc` |
//! | Unpack | `ra1.16a .16b .8a`-`.8d .8dr`; also r4, as floats |
//! | Pack | `ra1.16a .16b .8a`-`.8d .8888`, with `s` to saturate; `.32s`; `.8asf`-`.8dsf` after `fmul` |
//! | Rotation | `r0 >> n` moves element 0 to element n, `r0 << n` the other way. Write it on both sources |
//!
//! `.ifnc` means N clear, but `.allnc` and `.anync` mean C clear. `<< r5` moves elements the way `>> n` does. Regfile A and r4 rotate within each group of four elements.
//!
//! # Directives
//!
//! | Directive | Meaning |
//! | --- | --- |
//! | `.set x, e`, `.const x, e`, `.unset x` | A symbol, **global** even when set in a macro |
//! | `.lset`, `.lconst`, `.lunset` | The same within the macro, function, loop, file or `.local` ... `.endloc`. Callees see it; all turns of a loop share it |
//! | `.set f(a, b) e`; `.func f(a, b)` ... `.endf` | Functions. A `.func` has one expression line, which `.if` may choose |
//! | `.macro m, a, b` ... `.endm` | Called as `m x, y` on a line of its own. Arguments are values: numbers, labels, or registers with their pack mode and rotation |
//! | `.rep i, n` ... `.endr`; `.foreach x, a, b` ... `.endfor` | Loops |
//! | `.if e`, `.ifset x`, `.elseif e`, `.else`, `.endif`, `.assert e` | Conditions |
//! | `.include "file"` | Relative to the including file |
//! | `.long w`, `.int low, high` | Raw words |
//! | `:name` or `name:`; `:1` | Labels, used as `r:name` or `:name`. Only numbered ones can be reused, so macros need those: `r:1` is the latest, `r:1f` the next |
//!
//! Expressions have 64-bit integers, floats, and C's operators and precedence, without `?:` or
//! short circuits. `**` is a power, `>>>` an unsigned shift, and `><<` and `>><` rotate 32 bits. A
//! register plus an integer is a later register of its family. The difference of two labels is in
//! bytes. A label further down reads as 0 in the first of two passes, so put an `.assert` on labels
//! after them.
//!
//! Sources are UTF-8, and lines end in LF, CRLF or CR. A program may have 65,536 words, 1,000 bytes
//! of code a line, 16 MiB of source, 8 million expanded tokens, and about 70 nested calls.
//!
//! # Refused forms
//!
//! | Source | vc4asm 0.3 | Write instead |
//! | --- | --- | --- |
//! | `nop; mov r0, 0`, `mov r0, 0; not -, r1`, a lone `v8subs r0, r1, r1` | May write nothing | `mov r0, 0` alone |
//! | `nop; mov.ifz r0, 3`, `mov.ifz r0, 25`, `mov.ifz r0, 0x01010101` | Drops the condition, for constants that it would make in the mul pipe | `ldi.ifz` |
//! | `ldi.ifz r0, r1, 9` | Conditions only the first destination | `ldi r0.ifz, r1.ifz, 9` |
//! | `mov ra0, rb0, r1` | Leaves garbage in one | Two moves |
//! | `read unif; mov r0, ra4`, `read unif; read vpm` | Loses the first read | Two words |
//! | `mov unif_addr, r0; not r1, r2` | Writes address 40 of space B | The other order |
//! | `add.setf` or `sub.setf` with 16 | Inverts the carry | A register that holds 16 |
//! | `mov r0.8a, r1`, `fmul r0.8abcdsf, ...` | Uses a reserved pack code | A regfile A destination |
//! | A `.func` that runs `.lset` or `.set`, in an operand | Encodes another operand | `.lset v, f(x)` first |
//! | A `.func` in the arguments of `.rep`, `.foreach` or `.elseif` | Fails | The same |
//! | `r:1` between an `r:1f` and its label | Takes the label ahead | Two numbers |
//! | `0b101`, `010`, `1.5e-3` | Reads another number | Decimal or `0x` |
//! | `mov r0, 64; mov r1, r2`, `add r0, 3, 3`, a lone `xor r0, r1, r1` | Picks other opcodes | `ldi` |
//! | Joined lines, `.back`, `.clone`, `.align`, `ra32`-`rb63`, `sin` and the like | Works | Not supported here |

mod asm;
mod check;
mod disassemble;
pub mod drm;
mod encode;
mod error;
mod isa;
mod program;
mod register;
mod text;

use std::path::Path;

pub use check::{Violation, check};
pub use disassemble::disassemble;
pub use error::{Error, Location};
pub use program::Program;

/// Assembles source text. An `.include` in it is relative to the current directory.
///
/// Restrictions are not checked: call [`Program::check`] for that.
///
/// ```
/// let error = vc4_qasm::assemble("nop\nadd r0, ra1, ra2").unwrap_err();
/// assert_eq!(error.location().unwrap().line(), 2);
/// ```
pub fn assemble(source: &str) -> Result<Program, Error> {
    asm::assemble_text(source)
}

/// Assembles a file. An `.include` is relative to the file that holds it.
///
/// Restrictions are not checked: call [`Program::check`] for that.
pub fn assemble_file(path: impl AsRef<Path>) -> Result<Program, Error> {
    asm::assemble_file(path.as_ref())
}
