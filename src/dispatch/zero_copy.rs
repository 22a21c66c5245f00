//! A request whose data the GPU reads and writes where it lies.
//!
//! That is an *attempt*, which succeeds whole or not at all. After a failure the request is as it
//! began, and goes the way of any other.

use super::buffer::{Convert, SHORTEST_ZERO_COPY};
use super::data::Owned;
use super::request::{Request, Work};
use crate::kernels::engine::{Engine, Guest};

impl<W: Work> Request<W, Owned> {
    /// Begins an attempt if the work and its buffer allow one, and returns the work as it was.
    pub(super) fn begin_attempt(&mut self, engine: &Engine) -> Option<W> {
        let Owned { payload, guest, .. } = &mut self.data;
        let len = payload.data_len();
        let pair = payload.pair.take_if(|pair| {
            len >= SHORTEST_ZERO_COPY
                && engine.can_use(pair)
                && self.work.allows_zero_copy()
                && pair.flush().is_ok()
        })?;
        *guest = Some(Guest::new(pair, len));
        Some(self.work.clone())
    }

    /// Makes the output the data, or else goes back to the work as it was `before`. Every stage
    /// that the attempt used must have been wiped.
    pub(super) fn end_attempt(&mut self, before: &W) {
        let Owned { payload, guest, .. } = &mut self.data;
        let guest = guest.take().expect("an attempt is under way");
        let pair = payload.pair.insert(guest.into_pair());
        if !self.work.is_finished() || pair.turn(&self.work.left_as_input()).is_err() {
            self.work.clone_from(before);
        }
    }
}
