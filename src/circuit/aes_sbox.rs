//! The S-box of AES, on which those of Camellia, SEED and CLEFIA are built too.

use super::plane::Plane;

/// S(x) ^ 0x63 in 104 gates, on planes with the least significant bit first.
///
/// The circuit is from NIST's Circuit Complexity program (github.com/usnistgov/Circuits), where it
/// is aes-sbox-a32-ad5-g104-gd30-xx72-5. Reading its XNORs as XORs leaves out the 0x63.
///
/// One XOR has inputs that are never both set, so it runs on the mul pipe as a sum. NIST's 103-gate
/// circuit has no such gate, so it is no shorter on a QPU.
#[inline]
pub(crate) fn aes_sbox<P: Plane>(x: [P; 8]) -> [P; 8] {
    let g0 = x[6] ^ x[3];
    let g1 = x[2] ^ g0;
    let g2 = x[0] & g1;
    let g3 = x[7] ^ x[2];
    let g4 = g2 ^ g3;
    let g5 = x[1] ^ g1;
    let g6 = x[6] ^ x[5];
    let g7 = x[5] ^ x[4];
    let g8 = g7 ^ g3;
    let g9 = x[0] ^ g8;
    let g10 = g6 ^ g9;
    let g11 = g5 ^ g10;
    let g12 = g4 ^ g11;
    let g13 = x[0] ^ g11;
    let g14 = x[7] & g13;
    let g15 = g12 ^ g14;
    let g16 = g7 & g10;
    let g17 = x[4] ^ x[2];
    let g18 = g16 ^ g17;
    let g19 = g5 ^ g17;
    let g20 = g6 & g19;
    let g21 = g18 ^ g20;
    let g22 = g15 ^ g21;
    let g23 = g0 ^ g9;
    let g24 = g5 & g23;
    let g25 = x[7] ^ g19;
    let g26 = x[5] & g25;
    let g27 = g26 ^ x[3];
    let g28 = g24 ^ g27;
    let g29 = g15 ^ g28;
    let g30 = g7 ^ g23;
    let g31 = g30 & g11;
    let g32 = g4 ^ g31;
    let g33 = g32 ^ g27;
    let g34 = g23 ^ g25;
    let g35 = g8 & g34;
    let g36 = g35 ^ g1;
    let g37 = g33 ^ g36;
    let g38 = g7 ^ g19;
    let g39 = g38 & g9;
    let g40 = g20 ^ g39;
    let g41 = g32 ^ g40;
    let g42 = g37 & g41;
    let g43 = g29 ^ g42;
    let g44 = g22 ^ g43;
    let g45 = g37 ^ g43;
    let g46 = g22 & g45;
    let g47 = g41 ^ g46;
    let g48 = g22 ^ g47;
    let g49 = g41 ^ g44;
    let g50 = g29 & g49;
    let g51 = g37 ^ g50;
    let g52 = g48 & g51;
    let g53 = g44 ^ g52;
    let g54 = g53 & x[0];
    let g55 = g48 & g25;
    let g56 = g54 ^ g55;
    let g57 = g51 & g19;
    let g58 = g43 & g47;
    let g59 = g58.merge(g50);
    let g60 = g59 ^ g53;
    let g61 = g48 ^ g60;
    let g62 = g61 & g23;
    let g63 = g37 ^ g58;
    let g64 = g63 & g7;
    let g65 = g62 ^ g64;
    let g66 = g57 ^ g65;
    let g67 = g51 & g6;
    let g68 = g48 ^ g51;
    let g69 = g68 ^ g53;
    let g70 = g69 & g11;
    let g71 = g59 & g9;
    let g72 = g70 ^ g71;
    let g73 = g67 ^ g72;
    let g74 = g66 ^ g73;
    let y0 = g56 ^ g74;
    let y1 = g55 ^ g66;
    let g77 = g53 & g1;
    let g78 = g77 ^ g74;
    let g79 = g69 & g30;
    let g80 = g59 & g38;
    let g81 = g80 ^ g65;
    let g82 = y0 ^ g81;
    let g83 = g79 ^ g82;
    let y2 = g78 ^ g83;
    let g85 = g68 & g13;
    let g86 = g68 & x[7];
    let g87 = g62 ^ g86;
    let y4 = g87 ^ g83;
    let g89 = g61 & g5;
    let g90 = g60 & g8;
    let g91 = g70 ^ g90;
    let g92 = g89 ^ g91;
    let g93 = y4 ^ g92;
    let y3 = g85 ^ g93;
    let g95 = g60 & g34;
    let y5 = g95 ^ g82;
    let g97 = g63 & g10;
    let g98 = g97 ^ g72;
    let y7 = g98 ^ g93;
    let g100 = g48 & x[5];
    let g101 = g100 ^ g91;
    let g102 = g56 ^ g101;
    let y6 = y7 ^ g102;
    [y0, y1, y2, y3, y4, y5, y6, y7]
}
