//! Chooses the pieces of a batch, stages them, and hands their results back.

use std::borrow::BorrowMut;
use std::collections::VecDeque;

use super::data::Data;
use super::request::{Request, Taken, Work};
use crate::error::Result;
use crate::kernels::engine::Stage;
use crate::kernels::runs::BATCH_BYTES;
use crate::v3d::Activity;

/// A batch while its pieces are chosen.
pub(crate) struct Plan<'p, W: Work> {
    room: &'p mut Room,
    pieces: &'p [W::Piece],
    /// The work of the last piece, if that is not the one being asked.
    other: Option<&'p W>,
}

/// The footprint that a batch has left.
struct Room {
    left: usize,
    is_full: bool,
}

impl<'p, W: Work> Plan<'p, W> {
    pub(crate) fn pieces(&self) -> &'p [W::Piece] {
        self.pieces
    }

    /// The work that the last piece came from. `asked` is the work that asks.
    pub(crate) fn previous<'a>(&self, asked: &'a W) -> Option<&'a W>
    where
        'p: 'a,
    {
        self.pieces.last().map(|_| self.other.unwrap_or(asked))
    }

    pub(crate) fn room(&self) -> usize {
        self.room.left
    }

    /// Ends the batch.
    pub(crate) fn close<T>(&mut self) -> Option<T> {
        self.room.is_full = true;
        None
    }

    /// Takes room for a piece that cannot be cut. The first may exceed a small batch's room.
    pub(crate) fn claim(&mut self, footprint: usize) -> Option<()> {
        let room = match self.pieces {
            [] => BATCH_BYTES,
            _ => self.room.left,
        };
        if footprint > room {
            return self.close();
        }
        self.room.left = self.room.left.saturating_sub(footprint);
        Some(())
    }

    /// Takes room for as much of `len` bytes as fits, cut at a multiple of `unit`.
    #[inline]
    pub(crate) fn claim_part(
        &mut self,
        len: usize,
        unit: usize,
        footprint: impl Fn(usize) -> usize,
    ) -> Option<usize> {
        let room = self.room.left;
        let mut part = if len > room { room - room % unit } else { len };
        while part > 0 {
            let needed = footprint(part);
            if needed <= room {
                self.room.left -= needed;
                self.room.is_full = part < len;
                return Some(part);
            }
            // The excess can be larger than the part, if a byte takes several bytes of room.
            part = part.saturating_sub(needed - room).max(part / 2) / unit * unit;
        }
        self.close()
    }
}

/// The requests that may have pieces left, as indices in order.
pub(super) struct Backlog(VecDeque<usize>);

/// The pieces that one stage holds.
pub(super) struct Batch<W: Work> {
    /// The index of each piece's request, in ascending order.
    owners: Vec<usize>,
    pieces: Vec<W::Piece>,
    pub(super) footprint: usize,
    /// Whether a piece was left out for lack of room.
    pub(super) is_full: bool,
}

impl Backlog {
    pub(super) fn new(requests: usize) -> Self {
        Self((0..requests).collect())
    }

    pub(super) fn indices(&self) -> impl Iterator<Item = usize> {
        self.0.iter().copied()
    }

    /// Takes pieces in order until one does not fit. `None` if no request has any to give now.
    pub(super) fn plan<W: Work, D: Data>(
        &mut self,
        requests: &mut [impl BorrowMut<Request<W, D>>],
        size: usize,
    ) -> Option<Batch<W>> {
        let mut room = Room {
            left: size,
            is_full: false,
        };
        let (mut owners, mut pieces, mut visited) = (Vec::new(), Vec::new(), Vec::new());
        while !room.is_full
            && let Some(index) = self.0.pop_front()
        {
            let (earlier, rest) = requests.split_at_mut(index);
            let request = rest[0].borrow_mut();
            if !request.wants_launch() {
                continue;
            }
            while !room.is_full && !request.work.is_all_taken() {
                let other = owners.last().and_then(|&owner| earlier.get(owner));
                let mut plan = Plan {
                    room: &mut room,
                    pieces: &pieces,
                    other: other.map(|other: &_| &borrowed(other).work),
                };
                let Some(piece) = request.work.take(&request.data, &mut plan) else {
                    break;
                };
                owners.push(index);
                pieces.push(piece);
            }
            if !request.work.is_all_taken() {
                visited.push(index);
            }
        }
        (visited.into_iter().rev()).for_each(|index| self.0.push_front(index));
        (!pieces.is_empty()).then_some(Batch {
            owners,
            pieces,
            footprint: size - room.left,
            is_full: room.is_full,
        })
    }
}

fn borrowed<W, D>(request: &impl BorrowMut<Request<W, D>>) -> &Request<W, D> {
    request.borrow()
}

impl<W: Work> Batch<W> {
    /// The index of the last request that has a piece here.
    pub(super) fn last_owner(&self) -> usize {
        self.owners.last().copied().unwrap_or(0)
    }

    pub(super) fn fill<D: Data>(
        &self,
        stage: &mut Stage,
        requests: &[impl BorrowMut<Request<W, D>>],
    ) -> Result<W::Staged> {
        let taken = self.owners.iter().zip(&self.pieces).map(|(&owner, piece)| {
            let Request { work, data, .. } = borrowed(&requests[owner]);
            Taken { work, data, piece }
        });
        stage.announce(Activity::Fill);
        stage.guest = borrowed(&requests[self.last_owner()]).data.guest().cloned();
        let staged = stage.fill_with(|stage| W::stage(stage, &taken.collect::<Vec<_>>()));
        stage.announce(Activity::Other);
        staged
    }

    /// Call this only once all of the stage's launches are confirmed, and it is fetched.
    pub(super) fn drain<D: Data>(
        self,
        stage: &Stage,
        staged: W::Staged,
        requests: &mut [impl BorrowMut<Request<W, D>>],
    ) {
        let mut outputs = stage.drain_with(|stage| W::read(stage, staged));
        assert_eq!(outputs.len(), self.pieces.len(), "a piece has no output");
        let kernels = stage.outer_kernels();
        // Outputs stay where they are, since moving one would leave a copy that is never wiped.
        for ((&owner, piece), output) in self.owners.iter().zip(&self.pieces).zip(&mut outputs) {
            let request = requests[owner].borrow_mut();
            if !request.course.is_wrong {
                request.course.kernels = kernels;
                let verdict = (request.work).collect(&mut request.data, piece, output, stage);
                request.note(verdict);
            }
        }
        stage.announce(Activity::Other);
    }
}
