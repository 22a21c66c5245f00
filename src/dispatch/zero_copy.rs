//! A request whose data the GPU reads and writes where it lies.
//!
//! That is an *attempt*, which succeeds whole or not at all. After a failure the request is as it
//! began, and goes the way of any other.

use super::buffer::{Convert, SHORTEST_ZERO_COPY};
use super::data::Owned;
use super::request::{Request, Work};
use crate::kernels::engine::Engine;

impl<W: Work> Request<W, Owned> {
    /// Begins an attempt if the work and its buffer allow one, and returns the work as it was.
    pub(super) fn begin_attempt(&mut self, engine: &Engine) -> Option<W> {
        let Owned { payload, place, .. } = &mut self.data;
        let is_long = payload.data_len() >= SHORTEST_ZERO_COPY;
        let pair = payload.pair.as_deref_mut()?;
        if !is_long || !engine.can_use(pair) || !self.work.allows_zero_copy() {
            return None;
        }
        pair.flush().ok()?;
        *place = Some(pair.place());
        Some(self.work.clone())
    }

    /// Makes the output the data, or else goes back to the work as it was `before`.
    pub(super) fn end_attempt(&mut self, before: &W) {
        self.data.place = None;
        let pair = self.data.payload.pair.as_deref_mut();
        let pair = pair.expect("the stage has given the pair back");
        if !self.work.is_finished() || pair.turn(&self.work.left_as_input()).is_err() {
            self.work.clone_from(before);
        }
    }
}
