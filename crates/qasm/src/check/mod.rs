//! Finds broken hardware restrictions without running the program.

mod effects;
mod flow;
mod queues;
mod residue;
mod rules;
pub(crate) mod shader;

use std::collections::BTreeSet;
use std::fmt;

use self::effects::Effects;
use self::flow::Flow;
use crate::drm::uniforms::Declaration;
use crate::isa::Word;

/// A broken restriction.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Violation {
    /// The index of the word that breaks it.
    pub index: usize,
    /// The number of the restriction: 1 for H1, and so on.
    pub restriction: u8,
    /// The index of the word that ran shortly before and conflicts with it, if there is one.
    pub cause: Option<usize>,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "H{} at word {}: {}",
            self.restriction, self.index, self.message
        )
    }
}

/// What the source tells and the words do not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints {
    /// The words with a label that is used other than as the target of a direct branch.
    pub(crate) taken_labels: BTreeSet<usize>,
    /// The words that came from a data directive.
    pub(crate) data: BTreeSet<usize>,
    /// The uniforms that the source of a shader declares.
    pub(crate) uniforms: Vec<Declaration>,
}

/// A restriction's number, and what breaking it means.
type Rule = (u8, &'static str);

/// The rules whose condition holds.
fn broken<const N: usize>(rules: [(bool, u8, &'static str); N]) -> impl Iterator<Item = Rule> {
    rules
        .into_iter()
        .filter(|rule| rule.0)
        .map(|rule| (rule.1, rule.2))
}

/// The restrictions that a program breaks, in the order of its words.
///
/// It follows branches through their delay slots, and returns through link registers. What depends
/// on values or on the path taken, such as the depth of a TMU queue, is reported only when certain.
///
/// ```
/// let program = vc4_qasm::assemble("mov ra1, r0\nmov r1, ra1\nthrend\nnop\nnop")?;
/// let violations = vc4_qasm::check(program.words());
/// assert_eq!((violations[0].restriction, violations[0].index), (1, 1));
/// # Ok::<(), vc4_qasm::Error>(())
/// ```
///
/// # The restrictions
///
/// The QPU has no interlocks, so a program that breaks one of these rules computes garbage or
/// hangs. Where sources disagree, the stricter reading is used. "Next" and "within" follow the
/// order of execution. A branch through a computed address may reach any return point, and any
/// label that an expression uses.
///
/// H9, H20, H21, H23 to H25 and H28 are reported only if they are broken on every path to a word,
/// and H22 only for a constant set-up. `vc4-emu` catches the other cases, and H26. H32 to H37 apply
/// only when a program is checked as a shader.
///
/// | | Rule | Source |
/// | --- | --- | --- |
/// | H1 | A regfile location cannot be read in the word after its write | Guide p. 37 |
/// | H2 | An accumulator cannot be rotated in the word after its write | Guide p. 37 |
/// | H3 | No rotation by r5 in the word after an r5 write | Guide p. 37 |
/// | H4 | Only r0-r3 rotate across all 16 elements | Guide p. 20 |
/// | H5 | No read of r4 within 2 words of an SFU write | Guide p. 37 |
/// | H6 | No other result for r4 within 2 words of an SFU write | Guide p. 37 |
/// | H7 | No uniform read in the 2 words after a `unif_addr` write. The writing word may read one, from the old stream | Guide p. 22, Mesa |
/// | H8 | No TMU write within 3 words of a `tmu_noswap` write | Guide p. 37, Mesa |
/// | H9 | No `tmu_noswap` write once a TMU was used | Guide p. 23 |
/// | H10 | One TMU write, TMU load, SFU write, mutex read or semaphore access a word | Guide p. 37 |
/// | H11 | The pipes do not write the same register, except an accumulator under opposite conditions | Guide p. 19 |
/// | H12 | No conditional write to an I/O register but `irq` and r5 | Addendum |
/// | H13 | No packed write to an I/O register | Addendum, VC4C |
/// | H14 | At least 2 words between branches | Addendum |
/// | H15 | Branch through even registers only: an odd one overwrites the flags | Addendum |
/// | H16 | No uniform, varying, VPM or DMA access in `thrend` and its 2 delay slots | Guide p. 37 |
/// | H17 | No regfile write in the `thrend` word | Guide p. 37 |
/// | H18 | No use of ra14 or rb14 in `thrend` and its delay slots | Guide p. 37 |
/// | H19 | One VPM or DMA register access a word, and none beside a TMU load | Addendum, VC4C |
/// | H20 | At most 4 outstanding requests on a TMU | Addendum |
/// | H21 | Each TMU load has a request, and each request is loaded before the end | Undocumented, so avoided |
/// | H22 | No VPM read within 3 words of its set-up | Guide p. 56 |
/// | H23 | Read exactly as many vectors as were set up | Guide p. 24, 56 |
/// | H24 | Finish one VPM read set-up before the next | Addendum |
/// | H25 | Await a transfer before the next in its direction, and before using its rows | Guide p. 56 |
/// | H26 | No TMU or uniform read of memory that the same run stored: the caches are stale | Guide p. 13-14 |
/// | H27 | A semaphore word does not write a TMU, SFU or tile-buffer register | Guide p. 33 |
/// | H28 | End with semaphores at 0, the mutex free and transfers awaited | They outlive the run |
/// | H29 | Fragment shaders: no scoreboard wait in the first 2 words | Guide p. 37 |
/// | H30 | Fragment shaders: the last word does not write `tlbz` | Guide p. 37 |
/// | H31 | Fragment shaders: no `ms_mask` read within 2 words of a `tlbz` write | Guide p. 37 |
/// | H32 | Shaders: [Linux's rules](crate::drm) hold | Linux |
/// | H33 | Shaders: no semaphore, mutex, texture or thread switch, no write to a coordinate, `ms_mask` or `rev_flag`, and no word after the end | Linux allows them, but we have no use for them |
/// | H34 | Only fragment shaders use coordinates, varyings, the tile buffer and the scoreboard, and they do not use the VPM | Guide p. 14, 24 |
/// | H35 | Fragment shaders: `sbwait` comes before the tile buffer is used, and `sbdone` is in the last word and no other | Mesa ends so |
/// | H36 | Shaders: the declared uniforms are those that the words read | The launcher relies on them |
/// | H37 | Fragment shaders: the last block overwrites with constants every register that was written, and the flags | The next client can read them |
///
/// The Guide is Broadcom's *VideoCore IV 3D Architecture Reference Guide*, and the Addendum is
/// Marcel Müller's measurements in vc4asm's `doc/VideoCoreIV-addendum.html`. VC4C stands for
/// measurements in doe300/VC4C, Mesa for its `vc4_qpu_validate.c`, and Linux for its
/// `vc4_validate_shaders.c`.
pub fn check(words: &[u64]) -> Vec<Violation> {
    check_with(words, &Hints::default())
}

pub(crate) fn check_with(words: &[u64], hints: &Hints) -> Vec<Violation> {
    let code: Vec<_> = words.iter().map(|&word| Effects::of(Word(word))).collect();
    let flow = Flow::trace(&code, hints);
    let mut found = BTreeSet::new();
    let mut report = |index, cause, (restriction, message): Rule| {
        found.insert(Violation {
            index,
            restriction,
            cause,
            message: message.into(),
        });
    };
    for (id, (node, queues)) in flow
        .nodes
        .iter()
        .zip(queues::before_each(&flow, &code))
        .enumerate()
    {
        let word = &code[node.index];
        for rule in rules::within(word, node.index).chain(queues.broken_by(word, node.is_last())) {
            report(node.index, None, rule);
        }
        for (distance, later) in flow.following(id, rules::reach(word)) {
            for rule in rules::between(word, &code[later], distance) {
                report(later, Some(node.index), rule);
            }
        }
    }
    found.into_iter().collect()
}
