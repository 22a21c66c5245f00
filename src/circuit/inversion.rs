//! Inversion in GF(2^8), without the linear maps before and after it.
//!
//! Every S-box that is an affine image of the inversion has this circuit in its middle. It is a tower
//! of fields: x^-1 = x^16 / N, where the norm N = x^17 lies in GF(2^4). Karatsuba's method, used twice,
//! multiplies two elements of GF(2^4) with one AND for each of nine linear *forms*.
//!
//! The gates are those of NIST's circuit for AES (see aes_sbox.rs), shortened by a local search.

use std::array;

use super::plane::Plane;

/// Nine linear forms of an element of GF(2^4): a 3 x 3 grid whose rows and columns each sum to zero.
pub(crate) type Forms<P> = [P; 9];

/// Takes forms of x, and returns 18 products of which every bit of x^-1 is a sum.
///
/// In the field of AES, the forms are the traces of v * x and of v * 0x42 * x, for v = 0x01, 0xbc,
/// 0xbd, 0x5c, 0xb0, 0xec, 0x5d, 0x0c and 0x51.
#[inline(always)]
pub(crate) fn invert<P: Plane>([a, b]: [Forms<P>; 2]) -> [[P; 9]; 2] {
    let scale = inverse_of_norm(a, b);
    let products: [_; 9] = array::from_fn(|n| [a[n] & scale[n], b[n] & scale[n]]);
    [0, 1].map(|half| products.map(|pair| pair[half]))
}

#[inline(always)]
fn inverse_of_norm<P: Plane>(a: Forms<P>, b: Forms<P>) -> Forms<P> {
    let t0 = a[7] | b[7];
    let t1 = a[0] | b[0];
    let t2 = a[6] | b[6];
    let t3 = a[1] | b[1];
    let t4 = t0 ^ t1;
    let t5 = t2 ^ t4;
    let t6 = a[5] | b[5];
    let t7 = t3 ^ t6;
    let t8 = a[0] ^ t3;
    let t9 = t4 ^ t8;
    let t10 = a[2] ^ b[2];
    let t11 = b[2] & t10;
    let t12 = t5 ^ t11;
    let t13 = t7 ^ t11;
    let t14 = a[4] ^ t1;
    let t15 = a[3] | b[3];
    let t16 = a[8] ^ t15;
    let t17 = t13 ^ t16;
    let t18 = a[4] | b[4];
    let t19 = t7 ^ t18;
    let t20 = t14 ^ t19;
    let t21 = a[8] | b[8];
    let t22 = t9 ^ t21;
    let t23 = t12 & t17;
    let t24 = t22 & t23;
    let t25 = t20 ^ t24;
    let t26 = t12 & t25;
    let t27 = t22 ^ t26;
    let t28 = t23 ^ t27;
    let t29 = t17 ^ t26;
    let t30 = t28 & t29;
    let t31 = t12 ^ t30;
    let t32 = t25 & t28;
    let t33 = t29 ^ t32;
    let t34 = t28 ^ t31;
    let t35 = t33 ^ t34;
    let t36 = t33 & t35;
    let t37 = t25 ^ t36;
    let t38 = t33 ^ t37;
    let t39 = t31 ^ t37;
    let t40 = t35 ^ t39;
    [t39, t40, t35, t31, t28, t34, t37, t38, t33]
}
