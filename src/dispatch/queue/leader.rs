//! What the queue needs of the work that it orders.

/// What a leader does during a turn. No method may panic.
pub(crate) trait Leader {
    type Stage;
    type Call;
    /// What `drain` needs to know about a filled stage.
    type Batch;
    type Fault;

    /// Whether two calls can share launches.
    fn is_same_kind(a: &Self::Call, b: &Self::Call) -> bool;

    /// Whether the call's batches take many turns.
    fn is_slow(call: &Self::Call) -> bool;

    /// Stages as much of `calls` as fits, starting with the first.
    fn fill(&self, stage: &mut Self::Stage, calls: &mut [Self::Call]) -> Self::Batch;

    /// Runs a stage's launches for one turn, or all of them. `None` means that some are left.
    fn launch(
        &self,
        stage: &mut Self::Stage,
        to_the_end: bool,
        on_start: &dyn Fn(),
    ) -> Option<Result<(), Self::Fault>>;

    /// Gives the calls their results, wipes the stage, and says what is next for each call.
    fn drain(
        &self,
        stage: &mut Self::Stage,
        calls: &mut [Self::Call],
        batch: Self::Batch,
        outcome: Result<(), Self::Fault>,
    ) -> Vec<Next>;

    /// Does a call that was queued for the CPU. This is no turn.
    fn run_on_cpu(&self, call: &mut Self::Call);
}

/// What becomes of a call after a batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Next {
    /// It goes back to its caller.
    Return,
    /// The batch had no room for it, so it goes first.
    Front,
    /// It has had its share, and wants more.
    Back,
}
