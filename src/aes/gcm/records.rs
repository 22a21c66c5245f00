//! Many messages that follow one another in a buffer, as the work of one request.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use zeroize::Zeroizing;

use super::key::GcmKey;
use super::task::{Position, Step, Task};
use super::work::Input;
use crate::dispatch::{
    BreakEven, Data, Owned, Plan, Request, Taken, Variant, WithHeader, Work, Wrong,
};
use crate::error::{ModeError, Result};
use crate::kernels::engine::{Path, Stage};
use crate::kernels::gcm::{self, Outcome, Queued};
use crate::kernels::runs::ZERO_COPY_GRAIN;
use crate::modes::cipher::Schedule;

/// A zero-copy record with neighbours is never cut, so a batch must hold it.
const LONGEST_WHOLE: usize = 512 << 10;

/// One message of a batch whose messages follow one another in a single buffer, without tags.
#[derive(Clone, Copy, Debug)]
pub struct GcmRecord<'a> {
    /// At least one byte, and never used for two encryptions under one key. 12 bytes is fastest.
    pub nonce: &'a [u8],
    /// Authenticated, but not encrypted.
    pub associated_data: &'a [u8],
    /// How many bytes of the buffer are its plaintext or ciphertext.
    pub len: usize,
}

#[derive(Clone)]
pub(super) struct Records {
    key: Arc<GcmKey>,
    records: Vec<Record>,
    headers: Zeroizing<Vec<u8>>,
    /// All records before this one are finished.
    first_open: usize,
    buffer_len: usize,
}

#[derive(Clone)]
struct Record {
    task: Task,
    header: Range<usize>,
    payload: Range<usize>,
}

impl Records {
    /// The result of each record, given its index here or why it was refused.
    pub(super) fn results<T>(
        request: Result<&Request<Self, Owned>>,
        indices: Vec<Result<usize>>,
        finish: fn(&Task) -> Result<T>,
    ) -> Vec<Result<T>> {
        let result = |index: Result<usize>| {
            let (index, request) = (index?, request.clone()?);
            let task = &request.work.records[index].task;
            match request.error().filter(|_| task.is_open()) {
                Some(error) => Err(error.clone().after(task.processed())),
                None => finish(task),
            }
        };
        indices.into_iter().map(result).collect()
    }

    /// Also gives each record's index here, or why it was refused.
    pub(super) fn new<'a, X>(
        key: &Arc<GcmKey>,
        buffer_len: usize,
        records: impl Iterator<Item = (GcmRecord<'a>, X)>,
        task: impl Fn(&[u8], (usize, usize), X) -> Result<Task>,
    ) -> (Self, Vec<Result<usize>>) {
        let mut accepted = Vec::with_capacity(records.size_hint().0);
        let (mut headers, mut header_end, mut payload_end) = (Vec::new(), 0, 0_usize);
        let accept = |(record, extra): (GcmRecord<'a>, X)| {
            let payload = payload_end..payload_end.saturating_add(record.len);
            payload_end = payload.end;
            if payload.end > buffer_len {
                return Err(ModeError::RecordBeyondBuffer.into());
            }
            let header = header_end..header_end + record.associated_data.len();
            let task = task(record.nonce, (header.len(), payload.len()), extra)?;
            header_end = header.end;
            headers.push(record.associated_data);
            accepted.push(Record {
                task,
                header,
                payload,
            });
            Ok(accepted.len() - 1)
        };
        let indices = records.map(accept).collect();
        let records = Self {
            key: Arc::clone(key),
            records: accepted,
            headers: headers.concat().into(),
            first_open: 0,
            buffer_len,
        };
        (records, indices)
    }

    fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.records.iter().map(|record| &record.task)
    }
}

impl Record {
    fn input<'a>(&self, headers: &'a [u8], whole: Input<'a>) -> Input<'a> {
        Input {
            header: &headers[self.header.clone()],
            payload: whole.payload.slice(self.payload.clone()),
        }
    }
}

impl Work for Records {
    type Piece = (usize, Range<Position>);
    type Staged = Queued;
    type Output = Outcome;

    fn variant(&self) -> Variant {
        Variant::quick(self.key.aes.family(), 0)
    }

    fn runs_on(&self, _: Path) -> bool {
        true
    }

    fn break_even(&self) -> BreakEven {
        BreakEven::GCM
    }

    fn cost(&self) -> usize {
        self.tasks().skip(self.first_open).map(Task::cost).sum()
    }

    fn wants_launch(&self) -> bool {
        self.first_open < self.records.len()
    }

    fn processed(&self) -> usize {
        self.tasks().map(Task::processed).sum()
    }

    fn output_end(&self) -> usize {
        self.buffer_len
    }

    fn allows_zero_copy(&self) -> bool {
        let mut end = 0;
        let follows = |Record { task, payload, .. }: &Record| {
            let is_next = std::mem::replace(&mut end, payload.end) == payload.start;
            let can_be_cut = self.records.len() == 1;
            is_next
                && payload.start.is_multiple_of(ZERO_COPY_GRAIN)
                && task.allows_zero_copy()
                && (can_be_cut || task.cost() <= LONGEST_WHOLE + task.end.header.min(64 << 10))
        };
        self.records.iter().all(follows) && end == self.buffer_len
    }

    fn left_as_input(&self) -> Vec<Range<usize>> {
        let forged = (self.records.iter()).filter(|record| record.task.step == Step::Forged);
        forged.map(|record| record.payload.clone()).collect()
    }

    fn take(&mut self, data: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Self::Piece> {
        let previous = plan.previous(self);
        let own_last = previous.filter(|&previous| ptr::eq(previous, self));
        let first = (own_last.and(plan.pieces().last())).map_or(self.first_open, |piece| piece.0);
        let changes_key = previous.is_some_and(|previous| !Arc::ptr_eq(&previous.key, &self.key));
        let may_cut = data.place().is_none() || self.records.len() == 1;
        let mut rest = (first..).zip(&mut self.records[first..]);
        let (index, record) =
            rest.find(|(_, record)| record.task.is_open() && record.task.taken.is_some())?;
        let input = record.input(&self.headers, Input::of(data));
        let part = record.task.take_part(input, plan, changes_key, may_cut)?;
        Some((index, part))
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Queued> {
        let parts = pieces.iter().map(|&Taken { work, data, piece }| {
            let record = &work.records[piece.0];
            (record.task).part(record.input(&work.headers, Input::of(data)), &piece.1)
        });
        gcm::queue(stage, &Vec::from_iter(parts))
    }

    fn read(stage: &Stage, queued: Queued) -> Vec<Outcome> {
        queued.read(stage)
    }

    fn collect(
        &mut self,
        data: &mut dyn Data,
        (index, part): &Self::Piece,
        outcome: &mut Outcome,
        stage: &Stage,
    ) -> Result<(), Wrong> {
        let Record { task, payload, .. } = &mut self.records[*index];
        let mut payload = match outcome.output {
            Some(_) => &mut data.output()[payload.clone()],
            None => &mut [],
        };
        task.collect(&mut payload, part, outcome, stage)?;
        let rest = self.tasks().skip(self.first_open);
        self.first_open += rest.take_while(|task| !task.is_open()).count();
        Ok(())
    }

    fn finish_on_cpu(&mut self, data: &mut dyn Data) -> Result<()> {
        let output = data.output();
        for record in &mut self.records[self.first_open..] {
            record.task.finish_on_cpu(&mut WithHeader {
                header: &self.headers[record.header.clone()],
                payload: &mut output[record.payload.clone()],
            })?;
        }
        self.first_open = self.records.len();
        Ok(())
    }
}
