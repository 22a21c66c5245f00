//! S0 and S1, as linear maps around one inversion.
//!
//! Of the 2,040 equivalent sets of maps, these are the shortest that a search found.

use crate::circuit::columns::Word;
use crate::circuit::inversion::{Forms, invert};
use crate::circuit::plane::Plane;

/// S0(0) and S1(0).
pub(super) const CONSTANTS: [u8; 2] = [0xa9, 0x38];

/// S0 and S1 of every column, without their [`CONSTANTS`].
#[inline(always)]
pub(super) fn both<P: Plane>(x: Word<P>) -> [Word<P>; 2] {
    sum_products(invert(forms(x)))
}

#[inline(always)]
fn forms<P: Plane>(x: Word<P>) -> [Forms<P>; 2] {
    let t0 = x[0] ^ x[7];
    let t1 = x[3] ^ x[5];
    let t2 = x[1] ^ x[2];
    let t3 = x[6] ^ t0;
    let t4 = x[2] ^ t1;
    let t5 = x[4] ^ t4;
    let t6 = t0 ^ t5;
    let t7 = x[7] ^ t2;
    let t8 = x[3] ^ t0;
    let t9 = t1 ^ t6;
    let t10 = x[4] ^ t3;
    let t11 = t2 ^ t6;
    let t12 = x[7] ^ t9;
    let t13 = t4 ^ t8;
    let t14 = t3 ^ t13;
    let t15 = t1 ^ t11;
    let t16 = x[7] ^ t11;
    let t17 = t5 ^ t14;
    [
        [t4, t13, t8, t5, t14, t17, x[4], t3, t10],
        [t12, t7, t15, x[7], t16, t11, t9, t6, t1],
    ]
}

#[inline(always)]
fn sum_products<P: Plane>([p, q]: [[P; 9]; 2]) -> [Word<P>; 2] {
    let t0 = p[2] ^ p[6];
    let t1 = p[3] ^ p[6];
    let t2 = p[0] ^ t0;
    let t3 = p[8] ^ t0;
    let t4 = p[5] ^ p[8];
    let t5 = p[1] ^ t3;
    let t6 = p[4] ^ t2;
    let t7 = p[7] ^ t2;
    let t8 = t4 ^ t6;
    let t9 = t1 ^ t4;
    let t10 = t5 ^ t9;
    let t11 = q[3] ^ q[4];
    let t12 = t10 ^ t11;
    let t13 = q[0] ^ t12;
    let t14 = q[7] ^ t12;
    let t15 = q[8] ^ t14;
    let t16 = q[3] ^ t15;
    let t17 = q[2] ^ t15;
    let t18 = q[5] ^ t16;
    let t19 = q[6] ^ t14;
    let t20 = q[1] ^ t17;
    let t21 = t9 ^ t19;
    let t22 = t18 ^ t21;
    let t23 = q[2] ^ t13;
    let t24 = t5 ^ t23;
    let t25 = t18 ^ t23;
    let t26 = t7 ^ t21;
    let t27 = t8 ^ t25;
    let t28 = t10 ^ t27;
    let t29 = t10 ^ t22;
    let t30 = t20 ^ t28;
    let t31 = t9 ^ t30;
    let t32 = t7 ^ t25;
    let t33 = t20 ^ t24;
    let t34 = t31 ^ t32;
    let t35 = t19 ^ t32;
    [
        [t22, t29, t34, t28, t25, t35, t20, t31],
        [t33, t19, t25, t24, t18, t26, t9, t8],
    ]
}
