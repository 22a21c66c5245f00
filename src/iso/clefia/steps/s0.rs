//! S0, which CLEFIA's designers build from four 4-bit S-boxes, SS0 to SS3, and a mix in GF(2^4).
//!
//! Each box is shifted so that it maps zero to zero, which spares every NOT. A local search found
//! the gates.

use std::array;

use crate::circuit::columns::Word;
use crate::circuit::plane::Plane;

type Nibble<P> = [P; 4];

/// `S0(x ^ 0x11) ^ 0xd0`, in each column.
#[inline(always)]
pub(super) fn s0<P: Plane>(x: Word<P>) -> Word<P> {
    let high = ss0([x[4], x[5], x[6], x[7]]);
    let low = ss1([x[0], x[1], x[2], x[3]]);
    let halves = [ss3(add_double(low, high)), ss2(add_double(high, low))];
    array::from_fn(|bit| halves[bit / 4][bit % 4])
}

/// x + 2y, modulo z^4 + z + 1.
#[inline(always)]
fn add_double<P: Plane>(x: Nibble<P>, y: Nibble<P>) -> Nibble<P> {
    [x[0] ^ y[3], x[1] ^ y[0] ^ y[3], x[2] ^ y[1], x[3] ^ y[2]]
}

/// `SS0(x ^ 0x1) ^ 0x6`.
#[inline(always)]
fn ss0<P: Plane>(x: Nibble<P>) -> Nibble<P> {
    let t0 = x[2] | x[3];
    let t1 = x[0] ^ t0;
    let t2 = x[1] ^ t1;
    let t3 = x[2] | t2;
    let t4 = t1 ^ t3;
    let t5 = t3 & t4;
    let t6 = x[3] ^ t5;
    let t7 = t4 ^ t6;
    let t8 = x[2] ^ t7;
    let t9 = t2 ^ t8;
    let t10 = t6 | t8;
    let t11 = t2 & t6;
    let t12 = t4 ^ t10;
    let t13 = t4 ^ t11;
    [t12, t13, t6, t9]
}

/// `SS1(x ^ 0x1) ^ 0x4`.
#[inline(always)]
fn ss1<P: Plane>(x: Nibble<P>) -> Nibble<P> {
    let t0 = x[0] & x[2];
    let t1 = x[1] ^ t0;
    let t2 = x[0] | x[3];
    let t3 = x[1] ^ t2;
    let t4 = t1 & t3;
    let t5 = x[2] ^ t4;
    let t6 = x[3] ^ t5;
    let t7 = t3 ^ t6;
    let t8 = t1 | t7;
    let t9 = x[0] ^ t8;
    let t10 = t7 | t9;
    let t11 = t6 & t10;
    let t12 = t1 ^ t11;
    [t9, t7, t12, t6]
}

/// `SS2(x ^ 0xe) ^ 0xd`.
#[inline(always)]
fn ss2<P: Plane>(x: Nibble<P>) -> Nibble<P> {
    let t0 = x[1] ^ x[3];
    let t1 = x[0] ^ x[2];
    let t2 = x[3] & t0;
    let t3 = x[2] ^ t2;
    let t4 = t0 ^ t3;
    let t5 = t1 & t4;
    let t6 = x[3] ^ t5;
    let t7 = t1 ^ t6;
    let t8 = x[3] & t6;
    let t9 = t3 ^ t8;
    let t10 = t3 | t7;
    let t11 = t0 ^ t10;
    let t12 = t9 | t11;
    let t13 = t7 ^ t12;
    [t6, t9, t11, t13]
}

/// `SS3(x ^ 0x8) ^ 0x0`.
#[inline(always)]
fn ss3<P: Plane>(x: Nibble<P>) -> Nibble<P> {
    let t0 = x[1] | x[2];
    let t1 = x[3] ^ t0;
    let t2 = x[0] ^ x[2];
    let t3 = t1 | t2;
    let t4 = x[1] ^ t3;
    let t5 = t2 ^ t4;
    let t6 = x[1] & t5;
    let t7 = t1 ^ t5;
    let t8 = x[0] ^ t6;
    let t9 = x[0] & t7;
    let t10 = t1 & t8;
    let t11 = t2 ^ t10;
    let t12 = t8 ^ t9;
    let t13 = t1 ^ t9;
    [t11, t4, t12, t13]
}
