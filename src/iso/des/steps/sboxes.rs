//! The eight S-boxes as circuits, on planes with the leftmost bit first.
//!
//! They derive from Roman Rusakov's 353 gates for John the Ripper (github.com/openwall/john), which
//! are free for anyone to reuse. Simulated annealing reshaped them for the QPU, whose mul pipe can
//! invert, merge and remove: of 377 gates, 296 need the add pipe.

use crate::circuit::plane::Plane;

/// The bits of its input that each circuit wants inverted.
pub(crate) const INVERTED_INPUTS: [u8; 8] = [
    0b100100, 0b001111, 0b010001, 0b101100, 0b011111, 0b000001, 0b011111, 0b001101,
];
/// The bits of its output that each circuit leaves inverted.
pub(crate) const INVERTED_OUTPUTS: [u8; 8] = [
    0b1011, 0b0011, 0b0000, 0b0111, 0b1111, 0b0010, 0b0000, 0b0101,
];

#[inline(always)]
pub(crate) fn substitute<P: Plane>(sbox: usize, x: [P; 6]) -> [P; 4] {
    match sbox {
        0 => s1(x),
        1 => s2(x),
        2 => s3(x),
        3 => s4(x),
        4 => s5(x),
        5 => s6(x),
        6 => s7(x),
        _ => s8(x),
    }
}

fn s1<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = x[0] ^ x[2];
    let g1 = x[4] ^ x[5];
    let g2 = g1 ^ x[2];
    let g3 = g0 & g1;
    let g4 = x[0] | x[4];
    let g5 = g1 | x[0];
    let g6 = x[3] ^ g4;
    let g7 = g0 ^ x[3];
    let g8 = g7 ^ g5;
    let g9 = g8 ^ (g2 & g6);
    let g10 = g9 ^ x[5];
    let g11 = g9 ^ x[2];
    let g12 = (g9 | g7) ^ g0;
    let g13 = g10 & g12;
    let g14 = g12.without(g13);
    let g15 = g10.without(g13);
    let g16 = g7 ^ (g15 | g11);
    let g17 = g16 & x[4];
    let g18 = g16 | g6;
    let g19 = g16.without(g17);
    let g20 = !g9;
    let g21 = g20 & g19;
    let g22 = g21 ^ !x[1];
    let g23 = g22 & g18;
    let g24 = g15.merge(g14);
    let g25 = g24 ^ (g23 ^ x[4]);
    let g26 = g25 & g11;
    let g27 = g24 & (g20 ^ g4);
    let g28 = g17 | g3;
    let g29 = g28 ^ g26;
    let g30 = g29 & g27;
    let g31 = g29.without(g30);
    let g32 = !g22 | g17;
    let g33 = g15 ^ g32.without(g30);
    let g34 = g27.merge(g31) ^ g22;
    let g35 = g34 | g21;
    let g36 = g8 ^ g33;
    let g37 = g8 ^ g35;
    let g38 = (g35 | g3) ^ x[3];
    let g39 = (g38 | g13) & g22;
    let g40 = g28 ^ g39;
    [g25, g37, g36, g40]
}

fn s2<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = x[5].without(x[5] & x[0]);
    let g1 = x[5] | x[4];
    let g2 = g0 & x[1];
    let g3 = x[1].without(g2);
    let g4 = g1.without(x[4]).merge(!x[5]);
    let g5 = g4 & g3;
    let g6 = g5 ^ x[4];
    let g7 = x[1].without(g5);
    let g8 = g1.without(g7);
    let g9 = x[2].without(g7 & x[2]);
    let g10 = g4 ^ (g0 ^ x[2]);
    let g11 = g10 & g0.merge(g3);
    let g12 = x[2] | x[5];
    let g13 = x[0] & g9;
    let g14 = (g8 | g13).merge(g2);
    let g15 = x[3] ^ g14.without(g0);
    let g16 = g15 ^ g10;
    let g17 = (g15 | g8) ^ g3;
    let g18 = g9 ^ x[0];
    let g19 = g16 ^ g18;
    let g20 = (g16 | x[0]).without(x[0]);
    let g21 = g6 | g20;
    let g22 = g19 ^ (g17 & g12);
    let g23 = (g22 & g0).merge(x[0]);
    let g24 = g8 ^ g4;
    let g25 = g19 | g5;
    let g26 = (g24 | g23) ^ g25;
    let g27 = (g26 ^ x[3]) | g24;
    let g28 = g18 ^ (g27 ^ g17);
    let g29 = g11 ^ g21;
    let g30 = g29 ^ g26;
    let g31 = g29 & x[3];
    let g32 = g13.merge(g11) ^ g8;
    let g33 = g31 ^ g32;
    [g28, g22, g33, g30]
}

fn s3<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = x[5] & x[3];
    let g1 = x[3].without(g0);
    let g2 = x[3] & x[0];
    let g3 = x[5].without(g0);
    let g4 = x[2] ^ x[5];
    let g5 = g4 | !x[3];
    let g6 = g3 | x[0];
    let g7 = g6 | g1;
    let g8 = g6.without(x[0].without(g2));
    let g9 = g7 ^ g4;
    let g10 = x[4] ^ g6.without(g3);
    let g11 = g4 ^ x[1];
    let g12 = (g9 | x[0]) & x[1];
    let g13 = g10 ^ g2;
    let g14 = g11 ^ g10;
    let g15 = g12 | (g13 | g9);
    let g16 = g14 ^ g15;
    let g17 = g1 & x[1];
    let g18 = g17 ^ (g8 & g14);
    let g19 = (x[2] | g12).without(x[2]);
    let g20 = g19 & g0;
    let g21 = g19 ^ g11;
    let g22 = g18 | x[4];
    let g23 = g8 ^ g21;
    let g24 = x[4] & g20.merge(x[2]);
    let g25 = g5 & (g23 | g11);
    let g26 = g24 & g5;
    let g27 = g26 ^ (g11 | g1);
    let g28 = g12 | !g7;
    let g29 = g28 & (g24 & g9);
    let g30 = g23 ^ x[4].without(g29);
    let g31 = g28 ^ (g25 ^ g22);
    let g32 = !g18 | x[2];
    let g33 = x[0] ^ (g27 & g32);
    [g30, g33, g31, g16]
}

fn s4<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = x[2] ^ x[0];
    let g1 = x[4] ^ x[2];
    let g2 = x[3] ^ (g1 | x[1]);
    let g3 = g1 & g0;
    let g4 = g0.without(g3);
    let g5 = g4 | (g2 ^ x[4]);
    let g6 = x[1] ^ g5;
    let g7 = g6 & g1;
    let g8 = g7.merge(g4);
    let g9 = g7 ^ x[4];
    let g10 = g3.merge(g6.without(g7));
    let g11 = x[5] ^ g9;
    let g12 = g9 & (g11 ^ g8);
    let g13 = g11 ^ (g10 & g2);
    let g14 = g13 & g10;
    let g15 = (g14 | g2) ^ g3;
    let g16 = g12 ^ g15;
    let g17 = g16 ^ (g14 ^ g8);
    let g18 = g17 ^ g13;
    let g19 = g16 ^ (g13 ^ g10);
    [g18, g17, g19, g16]
}

fn s5<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = !(x[2] | x[0]);
    let g1 = x[5] & g0.merge(x[0]);
    let g2 = x[0] ^ g1;
    let g3 = !g2;
    let g4 = g3 ^ x[2];
    let g5 = g4 | x[3];
    let g6 = g5 | x[0];
    let g7 = g1 & x[3];
    let g8 = g6.without(x[3]);
    let g9 = g5.without(g4);
    let g10 = x[4] ^ g9;
    let g11 = x[2] ^ g7;
    let g12 = g10 | g11;
    let g13 = g12 ^ g9.merge(g8);
    let g14 = g13 ^ x[5];
    let g15 = g14 & g3;
    let g16 = g15 | x[4];
    let g17 = g2 ^ (g16 ^ g8);
    let g18 = !g11;
    let g19 = g16 & g18;
    let g20 = g15 | x[0];
    let g21 = g18 ^ g20;
    let g22 = g11 | g21;
    let g23 = (g20 ^ g10) & g17;
    let g24 = g19 | g23;
    let g25 = g24 | g14;
    let g26 = g21 & g10;
    let g27 = g10 ^ g25;
    let g28 = g27 & g22;
    let g29 = g27 | x[3];
    let g30 = g29.without(g27);
    let g31 = g24 ^ g29;
    let g32 = !x[1];
    let g33 = g13 ^ (g32 | g26);
    let g34 = g32 & (g28 ^ g16);
    let g35 = g9 | (x[1] ^ g24);
    let g36 = (g31 | g22) ^ g3;
    let g37 = g35 ^ (g30 ^ g36);
    let g38 = (x[1] & g35) ^ g0;
    let g39 = g31 ^ g38;
    let g40 = g17 ^ g34;
    [g39, g37, g33, g40]
}

fn s6<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = !x[4];
    let g1 = !x[2];
    let g2 = x[4] ^ x[0];
    let g3 = !(x[1] | x[0]);
    let g4 = !x[1];
    let g5 = g4.without(g3);
    let g6 = g5 & x[5];
    let g7 = g5.without(g6);
    let g8 = g6 ^ g2;
    let g9 = x[5] ^ g8;
    let g10 = g3.merge(g9 & x[0]);
    let g11 = g0 | (g9 ^ g4);
    let g12 = g11 & x[3];
    let g13 = g10 & g11;
    let g14 = g2 & g11.without(g13);
    let g15 = g10 & x[2];
    let g16 = x[3] ^ g5;
    let g17 = g15 ^ g5;
    let g18 = g15 | g4;
    let g19 = x[2] ^ g16;
    let g20 = g17 ^ g8;
    let g21 = g20 & x[2];
    let g22 = g13 ^ (g21 & x[5]);
    let g23 = g19 & g18;
    let g24 = !g22;
    let g25 = g24 & g17;
    let g26 = g20 ^ (g24 & x[3]);
    let g27 = g25.merge(g14);
    let g28 = g21 | g0;
    let g29 = g28 ^ (g27 ^ g1);
    let g30 = g29 & g1;
    let g31 = x[2] ^ (g17 | x[5]);
    let g32 = g12 ^ g31;
    let g33 = g31 & g28;
    let g34 = g33 | x[3];
    let g35 = g27 ^ g32;
    let g36 = g7.merge(g30);
    let g37 = (g34 | g0).without(g33);
    let g38 = (g29 | x[5]) ^ g34;
    let g39 = (g36 | g37) ^ g23;
    let g40 = g38 ^ g22;
    let g41 = g22 ^ g39;
    [g40, g41, g35, g26]
}

fn s7<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = !x[4];
    let g1 = g0 | x[3];
    let g2 = g1 & x[5];
    let g3 = x[5].without(g2).merge(x[3]);
    let g4 = x[2] ^ x[3];
    let g5 = x[1] & g4;
    let g6 = x[1] ^ g1;
    let g7 = g4 ^ g0;
    let g8 = g7 & x[5];
    let g9 = x[1] ^ g8;
    let g10 = g7.without(g8);
    let g11 = x[4] | g5;
    let g12 = g11.without(g5);
    let g13 = g10.merge(g2);
    let g14 = g12 ^ g13;
    let g15 = g9 | x[2];
    let g16 = g15 & (g14 ^ g4);
    let g17 = x[0] | (g16 ^ x[1]);
    let g18 = g9 ^ g3;
    let g19 = g13 ^ g9;
    let g20 = !g10;
    let g21 = g18 ^ g11;
    let g22 = g6 | g20;
    let g23 = g14 | g3;
    let g24 = g23.without(g14);
    let g25 = (g22 & g23).without(x[5]);
    let g26 = g21 ^ g17;
    let g27 = (g26 | g22).without(g24);
    let g28 = g22.without(g20) | x[0];
    let g29 = (g25 | x[1]) ^ g26;
    let g30 = g16 ^ g29;
    let g31 = (g21 & g6) ^ g19;
    let g32 = (g31 & g6) ^ x[0];
    let g33 = x[0] | (g27 ^ g25);
    let g34 = g33 ^ g30;
    let g35 = g31 ^ g28;
    let g36 = g18 ^ (g32 & g27);
    [g26, g34, g36, g35]
}

fn s8<P: Plane>(x: [P; 6]) -> [P; 4] {
    let g0 = x[2] | x[1];
    let g1 = g0.without(x[1]);
    let g2 = x[4] & x[2];
    let g3 = x[2].without(g2);
    let g4 = g0.without(g3);
    let g5 = g1 ^ x[0];
    let g6 = x[3] ^ g2;
    let g7 = g3.merge(x[4]).without(g2);
    let g8 = g6 & x[1];
    let g9 = !x[4];
    let g10 = g9 ^ g5;
    let g11 = g4 & g9;
    let g12 = g8 | x[0];
    let g13 = x[3] ^ (g10 & g12);
    let g14 = g13 ^ g4;
    let g15 = g14 ^ g5;
    let g16 = g15 ^ g8;
    let g17 = g15 | x[3];
    let g18 = g12 & x[5];
    let g19 = g17.without(x[3]);
    let g20 = g14 & x[4];
    let g21 = g16 | !g6;
    let g22 = g21 & g18;
    let g23 = g7 ^ (g22 ^ g19);
    let g24 = x[5].without(g23 & g22);
    let g25 = g24 ^ g14;
    let g26 = g25 ^ g23;
    let g27 = g25 ^ x[0];
    let g28 = g20.merge(g11);
    let g29 = g16 ^ g20;
    let g30 = (g8 | g28) ^ g10;
    let g31 = g24 & g13;
    let g32 = (g26 ^ g29) | g31;
    let g33 = (g32 & x[5]) ^ g29;
    let g34 = g32 ^ g33;
    let g35 = g22 ^ g30;
    [g33, g27, g35, g34]
}
