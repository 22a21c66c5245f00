//! Which kernels may be used. One that has been put out of use stays so.

use std::ptr;
use std::sync::Mutex;

use super::{Kernel, lock};
use crate::error::{Error, Result};

/// So many calls with a wrong result are no accident.
const MOST_WRONG_RESULTS: u32 = 3;

#[derive(Default)]
pub(super) struct Verdicts(Mutex<Vec<Record>>);

struct Record {
    kernel: &'static Kernel,
    verdict: Result<()>,
    wrong_results: u32,
}

impl Verdicts {
    /// `None` if the kernel has not had its self-test.
    pub(super) fn of(&self, kernel: &Kernel) -> Option<Result<()>> {
        let records = lock(&self.0);
        let record = records.iter().find(|record| ptr::eq(record.kernel, kernel));
        record.map(|record| record.verdict.clone())
    }

    pub(super) fn record_test(&self, kernel: &'static Kernel, passed: bool) -> Result<()> {
        let name = kernel.name;
        self.update(kernel, |_| {
            (!passed).then_some(Error::SelfTest { kernel: name })
        })
    }

    pub(super) fn record_wrong_result(&self, kernel: &'static Kernel) -> Result<()> {
        let name = kernel.name;
        self.update(kernel, |wrong_results| {
            *wrong_results += 1;
            (*wrong_results >= MOST_WRONG_RESULTS).then_some(Error::WrongResults { kernel: name })
        })
    }

    fn update(
        &self,
        kernel: &'static Kernel,
        objection: impl FnOnce(&mut u32) -> Option<Error>,
    ) -> Result<()> {
        let mut records = lock(&self.0);
        let known = records.iter().position(|r| ptr::eq(r.kernel, kernel));
        let index = known.unwrap_or_else(|| {
            records.push(Record {
                kernel,
                verdict: Ok(()),
                wrong_results: 0,
            });
            records.len() - 1
        });
        let record = &mut records[index];
        if let (Ok(()), Some(error)) = (&record.verdict, objection(&mut record.wrong_results)) {
            record.verdict = Err(error);
        }
        record.verdict.clone()
    }
}
