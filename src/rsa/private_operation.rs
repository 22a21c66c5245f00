//! RSADP and RSASP1 of RFC 8017: the host's part, which is blinding, recombining and checking.
//!
//! With a random r, the host forms u = c r^(e-1) and t = u r. The GPU raises t to d - 1 modulo each
//! prime, and t^(d-1) u = c^d. So the GPU sees c r^e, as with the usual blinding, but no inverse of
//! r is needed. That makes a new r cheap enough for every batch to draw its own, and so no state is
//! shared between threads or inherited by a forked process.
//!
//! For each operation the host computes modulo n alone, never modulo a secret.

use std::sync::Arc;

use crypto_bigint::modular::BoxedMontyForm;
use crypto_bigint::{BoxedUint, ConcatenatingMul, CtEq, Gcd, RandomMod, Resize};
use getrandom::SysRng;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use zeroize::Zeroizing;

use super::work::{Operation, to_number};
use crate::dispatch::BreakEven;
use crate::error::RsaError;
use crate::kernels::rsa::{Number, Power};

/// Operations between two random factors. Meanwhile the factor is squared for each.
const USES_PER_FACTOR: u32 = 32;

/// A secret residue modulo n.
type Residue = Zeroizing<BoxedMontyForm>;

fn residue(key: &rsa::PrivateKey, number: &BoxedUint) -> Residue {
    BoxedMontyForm::new(number.clone(), key.n_params()).into()
}

/// Takes a number for a Montgomery form, which divides it by the radix at no cost. Its product
/// with a true residue is then the plain product, as [`plain`] reads it.
fn unconverted(key: &rsa::PrivateKey, number: &BoxedUint) -> Residue {
    let number = number.resize_unchecked(key.n_bits_precision());
    BoxedMontyForm::from_montgomery(number, key.n_params()).into()
}

fn plain(product: &Residue) -> Number {
    product.to_montgomery().into()
}

fn multiply(a: &Residue, b: &Residue) -> Residue {
    a.mul(b).into()
}

/// Square and multiply, for a public exponent that is not zero. For 65537 this takes half the
/// products of crypto-bigint's fixed windows.
fn raise(base: &Residue, exponent: &BoxedUint) -> Residue {
    let mut power = base.clone();
    for bit in (0..exponent.bit_width_vartime() - 1).rev() {
        power = power.square().into();
        if exponent.bit_vartime(bit) {
            power = multiply(&power, base);
        }
    }
    power
}

/// A two-prime key as the GPU path needs it.
pub(super) struct CrtKey {
    /// Raising to d - 1 modulo p, and modulo q.
    powers: [Power; 2],
    /// 1 modulo p and 0 modulo q.
    basis: Residue,
    /// Whether one prime may be far smaller than the other.
    unbalanced: bool,
}

impl CrtKey {
    pub(super) fn new(key: &rsa::PrivateKey) -> Option<Self> {
        let [p, q] = key.primes() else { return None };
        // `rsa` stores the primes at half the modulus's width, unless its caller allowed any width.
        let bits = key.n().bit_width_vartime();
        let unbalanced = p.bits_precision() >= bits;
        let prime_bits = if unbalanced { bits } else { bits.div_ceil(2) };
        let power = |prime, exponent: &BoxedUint| {
            let exponent = exponent.wrapping_sub(BoxedUint::one()).into();
            Power::secret(prime, prime_bits, exponent, prime_bits)
        };
        let q_inverse = Number::new(key.qinv()?.retrieve());
        let basis = Number::new(q_inverse.concatenating_mul(q.as_ref()));
        let basis = Number::new((&*basis).resize_unchecked(key.n_bits_precision()));
        Some(Self {
            powers: [power(p, key.dp()?), power(q, key.dq()?)],
            basis: residue(key, &basis),
            unbalanced,
        })
    }
}

/// A blinding factor r.
pub(super) struct Factor {
    r: Residue,
    /// r^(e-1).
    cofactor: Residue,
    uses: u32,
}

impl Factor {
    fn random(key: &rsa::PrivateKey, crt: &CrtKey) -> Result<Self, RsaError> {
        let r = loop {
            let r = BoxedUint::try_random_mod_vartime(&mut SysRng, key.n());
            let r = Number::new(r.map_err(|_| RsaError::Rng)?);
            // Only a small prime has any chance to divide r.
            if !crt.unbalanced || Number::new(r.gcd(key.n().as_ref())).is_one().to_bool() {
                break unconverted(key, &r);
            }
        };
        let exponent = key.e().wrapping_sub(BoxedUint::one());
        let cofactor = if exponent.is_zero().to_bool() {
            BoxedMontyForm::one(key.n_params()).into()
        } else {
            raise(&r, &exponent)
        };
        Ok(Self {
            r,
            cofactor,
            uses: 1,
        })
    }

    fn squared(&self) -> Self {
        Self {
            r: self.r.square().into(),
            cofactor: self.cofactor.square().into(),
            uses: self.uses + 1,
        }
    }
}

/// A private key, with its form for the GPU.
pub(super) struct Secret {
    pub(super) key: rsa::PrivateKey,
    /// `None` if the key is for the CPU.
    pub(super) crt: Option<CrtKey>,
}

#[derive(Clone)]
pub(super) struct PrivateOperation {
    secret: Arc<Secret>,
    input: Number,
    /// u, once the input is blinded.
    unblinder: Option<Residue>,
}

impl PrivateOperation {
    pub(super) fn new(secret: &Arc<Secret>, input: &[u8]) -> Result<Self, RsaError> {
        Ok(Self {
            input: to_number(secret.key.as_public_key(), input)?,
            secret: Arc::clone(secret),
            unblinder: None,
        })
    }
}

impl Operation for PrivateOperation {
    const BREAK_EVEN: BreakEven = BreakEven::RSA_PRIVATE;
    /// The last operation's factor. A call has one key.
    type Shared = Option<Factor>;

    fn key(&self) -> &rsa::PublicKey {
        self.secret.key.as_public_key()
    }

    fn is_slow(&self) -> bool {
        true
    }

    fn powers(&self) -> &[Power] {
        self.secret.crt.as_ref().map_or(&[], |crt| &crt.powers)
    }

    fn begin(&mut self, last_factor: &mut Option<Factor>) -> Result<Number, RsaError> {
        let key = &self.secret.key;
        let factor = match last_factor.take() {
            Some(last) if last.uses < USES_PER_FACTOR => last.squared(),
            _ => Factor::random(key, self.secret.crt.as_ref().ok_or(RsaError::InvalidKey)?)?,
        };
        let unblinder = multiply(&residue(key, &self.input), &factor.cofactor);
        let blinded = multiply(&unblinder, &factor.r).retrieve().into();
        self.unblinder = Some(unblinder);
        *last_factor = Some(factor);
        Ok(blinded)
    }

    fn end(&self, powers: Vec<Number>) -> Result<Number, RsaError> {
        let key = &self.secret.key;
        let (Some(crt), Some(unblinder), [mod_p, mod_q]) =
            (&self.secret.crt, &self.unblinder, powers.as_slice())
        else {
            return Err(RsaError::Fault);
        };
        let (mod_p, mod_q) = (unconverted(key, mod_p), unconverted(key, mod_q));
        let correction = multiply(&mod_p.sub(&mod_q).into(), &crt.basis);
        let output = plain(&multiply(&correction.add(&mod_q).into(), unblinder));

        // One result that is wrong modulo one prime would reveal the other. The check goes from the
        // final output to the original input, so it covers the host's steps too.
        let input = Number::new(raise(&residue(key, &output), key.e()).retrieve());
        let correct = input.ct_eq(&*self.input).to_bool();
        correct.then_some(output).ok_or(RsaError::Fault)
    }

    fn on_cpu(&self) -> Result<Number, RsaError> {
        match rsa::hazmat::rsa_decrypt_and_check(&self.secret.key, Some(&mut SysRng), &self.input) {
            Ok(output) => Ok(output.into()),
            Err(rsa::Error::Rng) => Err(RsaError::Rng),
            Err(_) => Err(RsaError::Fault),
        }
    }
}
