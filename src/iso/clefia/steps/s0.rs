//! S0, which CLEFIA's designers build from four 4-bit S-boxes and a mix in GF(2^4).
//!
//! A local search shortened that construction to these gates. The two constants spare every NOT.

use crate::circuit::columns::Word;
use crate::circuit::plane::Plane;

/// `S0(x ^ 0x11) ^ 0xd0`, in each column.
#[inline(always)]
pub(super) fn s0<P: Plane>(x: Word<P>) -> Word<P> {
    let t0 = x[2] ^ x[3];
    let t1 = x[0] | t0;
    let t2 = x[2] ^ t1;
    let t3 = x[0] | t2;
    let t4 = x[1] ^ t3;
    let t5 = t2 & t4;
    let t6 = x[0] ^ t5;
    let t7 = t0 ^ t5;
    let t8 = t4 & t6;
    let t9 = t7 | t8;
    let t10 = t2 ^ t9;
    let t11 = x[6] | x[7];
    let t12 = x[4] ^ t11;
    let t13 = x[5] ^ t12;
    let t14 = x[6] | t13;
    let t15 = t12 ^ t14;
    let t16 = t14 & t15;
    let t17 = x[7] ^ t16;
    let t18 = t13 | t17;
    let t19 = t15 ^ t17;
    let t20 = x[6] ^ t18;
    let t21 = x[6] ^ t19;
    let t22 = t13 ^ t21;
    let t23 = t17 | t21;
    let t24 = t19 ^ t23;
    let t25 = t4 ^ t24;
    let t26 = t4 ^ t7;
    let t27 = t7 ^ t17;
    let t28 = t24 ^ t27;
    let t29 = t22 ^ t28;
    let t30 = t10 & t26;
    let t31 = t20 ^ t30;
    let t32 = t6 ^ t31;
    let t33 = t10 ^ t22;
    let t34 = t20 ^ t33;
    let t35 = t29 | t34;
    let t36 = t17 ^ t35;
    let t37 = t32 ^ t36;
    let t38 = t26 ^ t36;
    let t39 = t37 & t38;
    let t40 = t29 ^ t39;
    let t41 = t37 ^ t40;
    let t42 = t39 | t41;
    let t43 = t34 ^ t42;
    let t44 = t38 ^ t41;
    let t45 = t38 & t43;
    let t46 = t40 | t43;
    let t47 = t37 ^ t45;
    let t48 = t45 ^ t46;
    let t49 = t32 & t33;
    let t50 = t27 ^ t49;
    let t51 = t32 ^ t50;
    let t52 = t25 & t51;
    let t53 = t33 ^ t52;
    let t54 = t33 & t53;
    let t55 = t50 ^ t54;
    let t56 = t25 ^ t53;
    let t57 = t50 | t56;
    let t58 = t32 ^ t57;
    let t59 = t43 ^ t48;
    let t60 = t55 | t58;
    let t61 = t56 ^ t60;
    [t47, t44, t48, t59, t53, t55, t58, t61]
}
