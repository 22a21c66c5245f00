//! S7 and S9 as circuits, on planes with the least significant bit first.
//!
//! Simulated annealing found them, starting from the tables' algebraic normal forms. It counted the
//! gates that need the QPU's add pipe, and the planes that are alive at once.

use crate::circuit::plane::Plane;

// Each circuit wants these bits of its input inverted, and leaves these of its output inverted.
pub(crate) const S7_INPUT: u16 = 0b0000111;
pub(crate) const S7_OUTPUT: u16 = 0b1100110;
pub(crate) const S9_INPUT: u16 = 0b011001101;
pub(crate) const S9_OUTPUT: u16 = 0b001111000;

/// 79 gates, of which 70 need the add pipe.
pub(crate) fn s7<P: Plane>(x: [P; 7]) -> [P; 7] {
    let g0 = x[3] ^ x[0];
    let g1 = x[2] ^ x[6];
    let g2 = g1 | x[2];
    let g3 = g0 ^ g2;
    let g4 = g2 ^ x[3];
    let g5 = x[5] & x[2];
    let g6 = x[2].without(g5);
    let g7 = !x[5] | g3;
    let g8 = g7.without(g6);
    let g9 = x[5].without(g5);
    let g10 = g9.merge(g6);
    let g11 = (g10 & g4).merge(g5);
    let g12 = !x[1];
    let g13 = x[4] ^ g12;
    let g14 = g7.without(g3 & g12);
    let g15 = g0 | x[6];
    let g16 = g10 | x[1];
    let g17 = g13 & !x[2];
    let g18 = g16 ^ g17;
    let g19 = g18 ^ (g15 & x[3]);
    let g20 = x[6] ^ g19;
    let g21 = (g0 & x[4]) ^ g9;
    let g22 = g12 & x[3];
    let g23 = g10 ^ g22;
    let g24 = g23 ^ x[0];
    let g25 = g23 ^ g14;
    let g26 = x[6] & g24;
    let g27 = g25 & x[6];
    let g28 = g21 | x[0];
    let g29 = (g13 & x[5]) ^ g27;
    let g30 = g22 ^ (g29 ^ g28);
    let g31 = g13 & x[6];
    let g32 = g18 | x[5];
    let g33 = g20 ^ g16;
    let g34 = g31 ^ g32;
    let g35 = g18 ^ (g1 | x[0]);
    let g36 = (g35 & x[4]) ^ g26;
    let g37 = g33 | x[0];
    let g38 = x[3] & g20;
    let g39 = g8 ^ (g13 & x[4]);
    let g40 = g38 ^ g25;
    let g41 = g39 ^ g11;
    let g42 = g31 ^ (g12 | x[2]);
    let g43 = g42 ^ g40;
    let g44 = x[4] ^ g41;
    let g45 = g44 | x[0];
    let g46 = g34 & x[6];
    let g47 = (g39 & x[4]) ^ g46;
    let g48 = g45 ^ g47;
    let g49 = g12 & (g44 ^ x[3]);
    let g50 = g49 ^ (g37 ^ g8);
    let g51 = g21 ^ g1;
    let g52 = g42 & x[5];
    let g53 = x[4] & g51;
    let g54 = (g41 & x[3]) ^ g53;
    let g55 = g34 ^ (g52 ^ g54);
    let g56 = g41 & x[6];
    let g57 = g53 ^ g35;
    let g58 = g33 ^ g48;
    let g59 = g56 ^ g57;
    let g60 = g12 ^ (g37 ^ g36);
    [g30, g59, g58, g60, g55, g50, g43]
}

/// 98 gates, of which 93 need the add pipe.
pub(crate) fn s9<P: Plane>(x: [P; 9]) -> [P; 9] {
    let g0 = x[8] ^ x[3];
    let g1 = x[5] & x[0];
    let g2 = x[6] ^ x[0];
    let g3 = x[8] | x[2];
    let g4 = x[3] ^ x[2];
    let g5 = g2 ^ x[4];
    let g6 = g0 ^ x[6];
    let g7 = g6 & x[3];
    let g8 = x[6] ^ x[3];
    let g9 = g6 ^ x[5];
    let g10 = x[5] | (g8 ^ x[1]);
    let g11 = g8 | x[7];
    let g12 = g3.without(x[2]);
    let g13 = x[8] | x[4];
    let g14 = g13.without(g12) ^ g11;
    let g15 = g9 | x[7];
    let g16 = (g0 | x[0]) ^ g15;
    let g17 = g9 ^ g2;
    let g18 = g17 & x[7];
    let g19 = g17 | x[8];
    let g20 = g19 ^ (g2 & x[2]);
    let g21 = g10 ^ g14;
    let g22 = g1 ^ g13;
    let g23 = g4 | x[7];
    let g24 = g7 ^ g22;
    let g25 = !x[6];
    let g26 = g4 | x[6];
    let g27 = (g25 ^ x[5]) & x[1];
    let g28 = g26 ^ (g27 ^ g24);
    let g29 = g21 ^ g2;
    let g30 = x[6] | x[5];
    let g31 = x[5] & x[4];
    let g32 = g31 ^ g0;
    let g33 = g31 ^ g23.without(g18);
    let g34 = g28 ^ g23;
    let g35 = (g0 & x[7]) ^ g28;
    let g36 = g21 ^ g35;
    let g37 = g5 & x[8];
    let g38 = x[5] & x[2];
    let g39 = (x[7] & x[0]) ^ g37;
    let g40 = g38 ^ g39;
    let g41 = x[1] ^ x[4];
    let g42 = (g41 ^ x[0]) & x[1];
    let g43 = g33 ^ (g42 ^ g40);
    let g44 = x[2] ^ x[0];
    let g45 = g44 ^ x[8];
    let g46 = g40 ^ g24;
    let g47 = g44 & x[1];
    let g48 = (x[4] & x[0]) ^ x[7];
    let g49 = x[5] ^ g48;
    let g50 = g49 ^ g34;
    let g51 = g45 ^ g25;
    let g52 = g32 ^ g29;
    let g53 = g47 ^ g30;
    let g54 = (g5 & x[0]) ^ g32;
    let g55 = !x[3];
    let g56 = g5 | x[7];
    let g57 = g55 ^ x[1];
    let g58 = g51 & g57;
    let g59 = g57 & x[4];
    let g60 = g41 | g55;
    let g61 = x[7] ^ g53;
    let g62 = g55 & g45;
    let g63 = g41 & g25;
    let g64 = (x[3] | x[2]) ^ g49;
    let g65 = g41 ^ g64;
    let g66 = g41 & x[2];
    let g67 = g66 ^ (g57 | x[7]);
    let g68 = g67 ^ g52;
    let g69 = g58 ^ (g65 ^ g62);
    let g70 = g60 ^ g54;
    let g71 = g70 ^ (g65 ^ g20);
    let g72 = g70 ^ g61;
    let g73 = g63 ^ (g62 ^ g36);
    let g74 = g61 ^ g46;
    let g75 = g67 ^ g72;
    let g76 = x[2] ^ (g59 ^ g16);
    let g77 = g63 ^ g76;
    let g78 = g56 ^ g69;
    [g50, g71, g75, g68, g73, g77, g43, g78, g74]
}
