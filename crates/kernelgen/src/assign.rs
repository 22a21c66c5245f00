//! Gives each value that a plan keeps in a kind of storage one register of that kind.

use crate::block::{Block, File, Id};
use crate::plan::{Place, Plan};

pub(crate) const ACCUMULATORS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Assigned {
    /// What the value's source or sink names.
    Own,
    R5,
    Accumulator(usize),
    /// An index into the block's scratch registers.
    Scratch(usize),
}

/// A value for which every free register must take an output too soon, and the last such output.
pub(crate) struct Shortage {
    pub(crate) value: Id,
    pub(crate) output: Option<Id>,
}

struct Vacancy {
    place: Place,
    register: Assigned,
    from: usize,
    until: usize,
    output: Option<Id>,
}

/// The register of each value's home and copy, for a plan without conflicts.
///
/// Handing registers out in order of need never takes more than are live at once. It can fail only
/// where scratch registers take outputs, so each value gets the one that is due back soonest.
pub(crate) fn assign(block: &Block, plan: &Plan) -> Result<Vec<[Assigned; 2]>, Shortage> {
    let mut needs = Vec::new();
    for (id, (value, choice)) in block.values.iter().zip(&plan.choices).enumerate() {
        if value.op().is_some() {
            needs.push((choice.word, id, false, choice.home));
        }
        if choice.is_copied(value) {
            needs.push((choice.copy_word, id, true, choice.copy_place));
        }
    }
    needs.sort_by_key(|&(word, ..)| word);

    let mut vacancies = vacancies(block, plan);
    let mut assigned = vec![[Assigned::Own; 2]; block.values.len()];
    for (word, id, is_copy, place) in needs {
        let end = plan.reads(block, id, is_copy).max().unwrap_or(word + 1);
        assigned[id][usize::from(is_copy)] = match place {
            Place::Own => Assigned::Own,
            Place::R5 => Assigned::R5,
            _ => {
                let is_free = |free: &Vacancy| free.place == place && free.from <= word;
                let fitting = (vacancies.iter_mut()).filter(|v| is_free(v) && end <= v.until);
                let Some(vacancy) = fitting.min_by_key(|vacancy| vacancy.until) else {
                    let last = (vacancies.iter().filter(|v| is_free(v))).max_by_key(|v| v.until);
                    let output = last.and_then(|vacancy| vacancy.output);
                    return Err(Shortage { value: id, output });
                };
                vacancy.from = end;
                vacancy.register
            }
        };
    }
    Ok(assigned)
}

fn vacancies(block: &Block, plan: &Plan) -> Vec<Vacancy> {
    let accumulators = (0..ACCUMULATORS).map(|n| (Place::Accumulator, Assigned::Accumulator(n)));
    let regfiles = (block.scratch.iter().enumerate()).map(|(n, register)| match register.file {
        File::A => (Place::A, Assigned::Scratch(n)),
        File::B => (Place::B, Assigned::Scratch(n)),
    });
    let whole_block = |(place, register)| Vacancy {
        place,
        register,
        from: 0,
        until: plan.words,
        output: None,
    };
    let mut vacancies: Vec<_> = accumulators.chain(regfiles).map(whole_block).collect();
    for (id, value) in block.values.iter().enumerate() {
        let own = value.own_register();
        let Some(n) = own.and_then(|own| block.scratch.iter().position(|other| other == own))
        else {
            continue;
        };
        let vacancy = &mut vacancies[ACCUMULATORS + n];
        if value.op().is_some() {
            (vacancy.until, vacancy.output) = (plan.output_word(block, id), Some(id));
        } else {
            vacancy.from = plan.reads(block, id, false).max().unwrap_or(0);
        }
    }
    vacancies
}
