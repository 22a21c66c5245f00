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
