//! RSADP and RSASP1 of RFC 8017: the host's part, which is blinding, recombining and checking.
//!
//! With a random r, the host forms u = c r^(e-1) and t = u r. The GPU raises t to d - 1 modulo each
//! prime, and t^(d-1) u = c^d. So the GPU sees c r^e, as with the usual blinding, but no inverse of
//! r is needed. That makes a new r cheap enough for every batch to draw its own, and so no state is
//! shared between threads or inherited by a forked process.
//!
//! A batch squares its r for each item, and replaces it after 32. Exponents are not blinded.
//!
//! For each operation the host computes modulo n alone, never modulo a secret.

use std::sync::Arc;

use crypto_bigint::{BoxedUint, ConcatenatingMul, CtEq, Gcd, RandomMod, Resize};
use getrandom::SysRng;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};

use super::montgomery::{Montgomery, Residue};
use super::work::{Operation, to_number};
use crate::dispatch::BreakEven;
use crate::error::RsaError;
use crate::kernels::rsa::{Number, Power};

/// Operations between two random factors. Meanwhile the factor is squared for each.
const USES_PER_FACTOR: u32 = 32;

/// A two-prime key as the GPU path needs it. R is the radix of `modulo_n`.
pub(super) struct CrtKey {
    /// Raising to d - 1 modulo p, and modulo q.
    powers: [Power; 2],
    modulo_n: Montgomery,
    /// For each prime, R^2 times the number that is 1 modulo it and 0 modulo the other.
    basis: [Residue; 2],
    /// R^e, which makes up for raising a number that is not in Montgomery form.
    radix_to_e: Residue,
    /// e - 1.
    cofactor_exponent: BoxedUint,
    /// Whether one prime may be far smaller than the other.
    unbalanced: bool,
}

impl CrtKey {
    /// The modulus has at most `MAX_BITS`.
    pub(super) fn new(key: &rsa::PrivateKey) -> Option<Self> {
        let [p, q] = key.primes() else { return None };
        // `rsa` stores the primes at half the modulus's width, unless its caller allowed any width.
        let bits = key.n().bit_width_vartime();
        let unbalanced = p.bits_precision() >= bits;
        let prime_bits = if unbalanced { bits } else { bits.div_ceil(2) };
        let power = |prime, exponent: &BoxedUint| {
            let exponent = exponent.wrapping_sub(BoxedUint::one()).into();
            Power::secret(prime, prime_bits, exponent, prime_bits).prepared()
        };

        let (n, one) = (key.n_params().modulus(), BoxedUint::one());
        let modulo_n = Montgomery::new(n);
        let scaled = |number: &BoxedUint| {
            modulo_n.times_radix(&modulo_n.times_radix(&modulo_n.residue(number)))
        };
        let q_inverse = Number::new(key.qinv()?.retrieve());
        let for_p = Number::new(q_inverse.concatenating_mul(q.as_ref()));
        let for_p = Number::new((&*for_p).resize_unchecked(n.bits_precision()));
        let for_q = Number::new(n.wrapping_add(&one).wrapping_sub(&*for_p));
        let cofactor_exponent = key.e().wrapping_sub(&one);
        Some(Self {
            powers: [power(p, key.dp()?), power(q, key.dq()?)],
            basis: [scaled(&for_p), scaled(&for_q)],
            radix_to_e: modulo_n.raise(&scaled(&one), &cofactor_exponent),
            cofactor_exponent,
            modulo_n,
            unbalanced,
        })
    }
}

/// A blinding factor r, in Montgomery form.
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
                break crt.modulo_n.residue(&r);
            }
        };
        Ok(Self {
            cofactor: crt.modulo_n.raise(&r, &crt.cofactor_exponent),
            r,
            uses: 1,
        })
    }

    fn squared(&self, modulo_n: &Montgomery) -> Self {
        Self {
            r: modulo_n.square(&self.r),
            cofactor: modulo_n.square(&self.cofactor),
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
        let crt = self.secret.crt.as_ref().ok_or(RsaError::InvalidKey)?;
        let modulo_n = &crt.modulo_n;
        let factor = match last_factor.take() {
            Some(last) if last.uses < USES_PER_FACTOR => last.squared(modulo_n),
            _ => Factor::random(&self.secret.key, crt)?,
        };
        let unblinder = modulo_n.multiply(&modulo_n.residue(&self.input), &factor.cofactor);
        let blinded = modulo_n.number(&modulo_n.multiply(&unblinder, &factor.r));
        self.unblinder = Some(unblinder);
        *last_factor = Some(factor);
        blinded.ok_or(RsaError::Fault)
    }

    fn end(&self, powers: Vec<Number>) -> Result<Number, RsaError> {
        let (Some(crt), Some(unblinder), [mod_p, mod_q]) =
            (&self.secret.crt, &self.unblinder, powers.as_slice())
        else {
            return Err(RsaError::Fault);
        };
        let modulo_n = &crt.modulo_n;
        let power = modulo_n.combine([(&crt.basis[0], mod_p), (&crt.basis[1], mod_q)]);
        let output = modulo_n.number(&modulo_n.multiply(&power, unblinder));
        let output = output.ok_or(RsaError::Fault)?;

        // One result that is wrong modulo one prime would reveal the other. The check goes from the
        // final output to the original input, so it covers the host's steps too.
        let raised = modulo_n.raise(&modulo_n.residue(&output), self.secret.key.e());
        let input = modulo_n.number(&modulo_n.multiply(&raised, &crt.radix_to_e));
        let correct = input.is_some_and(|input| input.ct_eq(&*self.input).to_bool());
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
