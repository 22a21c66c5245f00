//! SBOX1, as linear maps around the inversion.
//!
//! Of the 2,040 equivalent pairs of maps, these are the shortest that a search found.

use crate::circuit::columns::Word;
use crate::circuit::inversion::{Forms, invert};
use crate::circuit::plane::Plane;

/// `SBOX1[x ^ 0xc5] ^ 0x6e`, in each column.
#[inline(always)]
pub(super) fn sbox1<P: Plane>(x: Word<P>) -> Word<P> {
    sum_products(invert(forms(x)))
}

#[inline(always)]
fn forms<P: Plane>(x: Word<P>) -> [Forms<P>; 2] {
    let t0 = x[1] ^ x[4];
    let t1 = x[0] ^ x[7];
    let t2 = t0 ^ t1;
    let t3 = x[1] ^ x[2];
    let t4 = t2 ^ t3;
    let t5 = x[6] ^ t4;
    let t6 = x[2] ^ t0;
    let t7 = x[3] ^ t5;
    let t8 = x[2] ^ t5;
    let t9 = t1 ^ t7;
    let t10 = t0 ^ t5;
    let t11 = x[5] ^ t9;
    let t12 = t3 ^ t7;
    let t13 = t8 ^ t11;
    let t14 = x[7] ^ t6;
    let t15 = x[7] ^ t13;
    let t16 = t0 ^ t12;
    let t17 = t11 ^ t14;
    [
        [t15, t10, t17, x[7], t6, t14, t13, t8, t11],
        [t12, t16, t0, t3, t4, t2, t7, t9, t1],
    ]
}

#[inline(always)]
fn sum_products<P: Plane>([p, q]: [[P; 9]; 2]) -> Word<P> {
    let t0 = q[3] ^ q[6];
    let t1 = q[2] ^ q[3];
    let t2 = q[7] ^ t0;
    let t3 = q[8] ^ t0;
    let t4 = q[4] ^ t2;
    let t5 = q[0] ^ q[4];
    let t6 = t1 ^ t5;
    let t7 = p[0] ^ p[7];
    let t8 = p[7] ^ t6;
    let t9 = p[4] ^ t8;
    let t10 = q[1] ^ t3;
    let t11 = q[5] ^ t3;
    let t12 = t4 ^ t9;
    let t13 = t5 ^ t10;
    let t14 = p[5] ^ t12;
    let t15 = p[3] ^ t9;
    let t16 = p[6] ^ t15;
    let t17 = t4 ^ t11;
    let t18 = p[1] ^ t14;
    let t19 = p[2] ^ t18;
    let t20 = t7 ^ t18;
    let t21 = p[8] ^ t14;
    let t22 = t20 ^ t21;
    let t23 = t17 ^ t22;
    let t24 = t15 ^ t19;
    let t25 = t16 ^ t17;
    [t21, t6, t24, t11, t23, t20, t13, t25]
}
