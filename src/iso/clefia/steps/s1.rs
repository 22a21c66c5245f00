//! S1, as linear maps around the inversion.
//!
//! Of the 2,040 equivalent pairs of maps, these are the shortest that a search found.

use crate::circuit::columns::Word;
use crate::circuit::inversion::{Forms, invert};
use crate::circuit::plane::Plane;

/// `S1(x ^ 0x5a) ^ 0x69`, in each column.
#[inline(always)]
pub(super) fn s1<P: Plane>(x: Word<P>) -> Word<P> {
    sum_products(invert(forms(x)))
}

#[inline(always)]
fn forms<P: Plane>(x: Word<P>) -> [Forms<P>; 2] {
    let t0 = x[2] ^ x[3];
    let t1 = x[0] ^ x[5];
    let t2 = x[1] ^ x[6];
    let t3 = x[0] ^ x[3];
    let t4 = x[6] ^ x[7];
    let t5 = t2 ^ t3;
    let t6 = x[1] ^ t0;
    let t7 = x[4] ^ t0;
    let t8 = t3 ^ t4;
    let t9 = x[0] ^ t6;
    let t10 = x[0] ^ t7;
    let t11 = t1 ^ t5;
    let t12 = t1 ^ t8;
    let t13 = t2 ^ t12;
    let t14 = x[1] ^ t10;
    [
        [x[1], t14, t10, t6, t9, x[0], t0, x[4], t7],
        [t2, t13, t12, t5, t11, t1, t3, t4, t8],
    ]
}

#[inline(always)]
fn sum_products<P: Plane>([p, q]: [[P; 9]; 2]) -> Word<P> {
    let t0 = p[3] ^ p[4];
    let t1 = p[4] ^ p[5];
    let t2 = p[2] ^ t0;
    let t3 = p[0] ^ p[1];
    let t4 = p[0] ^ t2;
    let t5 = q[1] ^ q[7];
    let t6 = q[3] ^ q[4];
    let t7 = q[3] ^ q[6];
    let t8 = q[6] ^ t6;
    let t9 = q[7] ^ t8;
    let t10 = q[0] ^ t5;
    let t11 = q[2] ^ t5;
    let t12 = q[8] ^ t11;
    let t13 = p[8] ^ t3;
    let t14 = t6 ^ t12;
    let t15 = t1 ^ t3;
    let t16 = t0 ^ t13;
    let t17 = p[6] ^ t16;
    let t18 = p[7] ^ t13;
    let t19 = t7 ^ t10;
    let t20 = t4 ^ t15;
    let t21 = q[8] ^ t10;
    let t22 = q[5] ^ t19;
    let t23 = t18 ^ t21;
    let t24 = t15 ^ t23;
    let t25 = t14 ^ t17;
    [t4, t20, t9, t25, t18, t24, t22, t14]
}
