//! One private or public operation as work for the dispatch.

use crypto_bigint::{BoxedUint, CtLt};
use rsa::traits::PublicKeyParts;
use zeroize::Zeroizing;

use super::Bytes;
use crate::dispatch::{BreakEven, Data, Plan, Taken, Variant, Work, Wrong};
use crate::error::{Result, RsaError};
use crate::kernels::engine::{Path, Stage};
use crate::kernels::rsa::{self as kernel, Exponentiation, Number, Outputs, Power};

/// The host's part of one operation on one input.
pub(super) trait Operation: Clone + Send + Sync + 'static {
    const BREAK_EVEN: BreakEven;

    /// What the operations of one call hand on to each other in `begin`.
    type Shared: Default;

    fn key(&self) -> &rsa::PublicKey;

    /// Whether the exponent is so long that a batch takes many turns.
    fn is_slow(&self) -> bool;

    /// The exponentiations that the GPU does. Empty if it cannot use the key.
    fn powers(&self) -> &[Power];

    /// The base of those exponentiations.
    fn begin(&mut self, shared: &mut Self::Shared) -> Result<Number, RsaError>;

    /// The result, from one number for each of the powers.
    fn end(&self, powers: Vec<Number>) -> Result<Number, RsaError>;

    fn on_cpu(&self) -> Result<Number, RsaError>;
}

/// The modulus's length in bytes. `key.size()` finds it in constant time, which is slow.
fn size(key: &rsa::PublicKey) -> usize {
    key.n().bit_width_vartime().div_ceil(8) as usize
}

/// OS2IP of RFC 8017, with the checks that every operation needs.
pub(super) fn to_number(key: &rsa::PublicKey, bytes: &[u8]) -> Result<Number, RsaError> {
    let (len, expected) = (bytes.len(), size(key));
    if len != expected {
        return Err(RsaError::InputLength { len, expected });
    }
    BoxedUint::from_be_slice(bytes, key.n_bits_precision())
        .ok()
        .map(Number::new)
        .filter(|number| number.ct_lt(key.n()).to_bool())
        .ok_or(RsaError::InputOutOfRange)
}

#[derive(Clone)]
pub(super) struct RsaWork<O> {
    pub(super) operation: O,
    base: Option<Number>,
    /// How many of the powers have been given to the GPU.
    taken: usize,
    powers: Vec<Number>,
    output: Option<Result<Number, RsaError>>,
}

impl<O: Operation> RsaWork<O> {
    pub(super) fn new(operation: O) -> Self {
        Self {
            operation,
            base: None,
            taken: 0,
            powers: Vec::new(),
            output: None,
        }
    }

    /// The result of finished work, after I2OSP of RFC 8017.
    pub(super) fn output(&self) -> Result<Bytes, RsaError> {
        let number = self.output.as_ref().ok_or(RsaError::Fault)?;
        let padded = Zeroizing::new(number.as_ref().map_err(Clone::clone)?.to_be_bytes());
        let bytes = &padded[padded.len() - size(self.operation.key())..];
        Ok(bytes.to_vec().into())
    }
}

impl<O: Operation> Work for RsaWork<O> {
    type Piece = Exponentiation;
    type Staged = Outputs;
    type Output = Option<Number>;

    fn variant(&self) -> Variant {
        // Keys of like size have the same kernels.
        let bits = (size(self.operation.key()) * 8).next_multiple_of(512);
        match self.operation.is_slow() {
            true => Variant::slow(bits),
            false => Variant::quick(bits, 0),
        }
    }

    fn runs_on(&self, _: Path) -> bool {
        true
    }

    fn break_even(&self) -> BreakEven {
        O::BREAK_EVEN
    }

    fn cost(&self) -> usize {
        size(self.operation.key())
    }

    fn wants_launch(&self) -> bool {
        self.output.is_none() && self.powers.len() < self.operation.powers().len()
    }

    fn is_finished(&self) -> bool {
        self.output.is_some()
    }

    fn processed(&self) -> usize {
        match self.output {
            Some(Ok(_)) => self.cost(),
            _ => 0,
        }
    }

    fn prepare<'w>(works: impl Iterator<Item = &'w mut Self>) {
        let mut shared = O::Shared::default();
        for work in works.filter(|work| work.wants_launch()) {
            match work.operation.begin(&mut shared) {
                Ok(base) => work.base = Some(base),
                Err(error) => work.output = Some(Err(error)),
            }
        }
    }

    fn take(&mut self, _: &dyn Data, plan: &mut Plan<'_, Self>) -> Option<Exponentiation> {
        let power = self.operation.powers().get(self.taken)?;
        let earlier = plan.pieces().iter().map(|(power, _)| power);
        if self.taken == 0 && kernel::is_full(earlier) {
            return plan.close();
        }
        self.taken += 1;
        Some((power.clone(), self.base.clone()?))
    }

    fn stage(stage: &mut Stage, pieces: &[Taken<'_, Self>]) -> Result<Outputs> {
        let exponentiations = pieces.iter().map(|taken| taken.piece);
        kernel::submit(stage, &Vec::from_iter(exponentiations))
    }

    fn read(stage: &Stage, outputs: Outputs) -> Vec<Option<Number>> {
        outputs.read(stage)
    }

    fn collect(
        &mut self,
        _: &mut dyn Data,
        _: &Exponentiation,
        power: &mut Option<Number>,
        _: &Stage,
    ) -> Result<(), Wrong> {
        let power = power.take().ok_or(Wrong(RsaError::Fault.into()))?;
        self.powers.push(power);
        Ok(())
    }

    fn check(&mut self) -> Result<(), Wrong> {
        if !self.powers.is_empty() && !self.wants_launch() {
            let output = self.operation.end(std::mem::take(&mut self.powers));
            self.output = Some(Ok(output.map_err(|error| Wrong(error.into()))?));
        }
        Ok(())
    }

    fn finish_on_cpu(&mut self, _: &mut dyn Data) -> Result<()> {
        let output = self.output.insert(self.operation.on_cpu());
        output
            .as_ref()
            .map(drop)
            .map_err(|error| error.clone().into())
    }
}
