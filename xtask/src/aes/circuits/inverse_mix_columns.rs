//! InvMixColumns, as a circuit.

use crate::circuit::plane::Plane;

/// InvMixColumns in 88 gates. Plane 8r + i is bit i of row r.
///
/// The circuit is from NIST's Circuit Complexity program (github.com/usnistgov/Circuits), where it
/// is aes-invmixcols-xor88-depth16.
pub(crate) fn inverse_mix_columns<P: Plane>(x: [P; 32]) -> [P; 32] {
    let g0 = x[23] ^ x[31];
    let g1 = x[13] ^ x[29];
    let g2 = x[5] ^ g1;
    let g3 = x[21] ^ g2;
    let g4 = x[22] ^ g3;
    let g5 = g4 ^ x[6];
    let g6 = g0 ^ g5;
    let g7 = x[16] ^ x[24];
    let g8 = x[14] ^ x[22];
    let g9 = x[30] ^ g8;
    let g10 = g4 ^ g9;
    let g11 = x[23] ^ g10;
    let g12 = g0 ^ x[7];
    let g13 = g11 ^ g12;
    let g14 = g7 ^ g13;
    let g15 = g6 ^ g14;
    let g16 = x[8] ^ g15;
    let g17 = g11 ^ x[15];
    let y0 = g16 ^ g17;
    let g19 = x[25] ^ x[1];
    let g20 = x[9] ^ g19;
    let g21 = g20 ^ x[17];
    let g22 = x[8] ^ x[1];
    let g23 = g17 ^ x[0];
    let g24 = g22 ^ g23;
    let y1 = g21 ^ g24;
    let g26 = g21 ^ x[10];
    let g27 = x[26] ^ g26;
    let g28 = x[18] ^ x[10];
    let g29 = x[2] ^ g28;
    let g30 = g16 ^ x[16];
    let g31 = g19 ^ g30;
    let y26 = g29 ^ g31;
    let y10 = g27 ^ y26;
    let y17 = g14 ^ g20;
    let g35 = g24 ^ y17;
    let g36 = g28 ^ g35;
    let y18 = y10 ^ g36;
    let g38 = g29 ^ g26;
    let y2 = y18 ^ g38;
    let g40 = x[27] ^ x[19];
    let g41 = g40 ^ x[3];
    let g42 = g27 ^ x[19];
    let g43 = g6 ^ g42;
    let g44 = g43 ^ g17;
    let g45 = g41 ^ g44;
    let g46 = g36 ^ g41;
    let g47 = x[11] ^ g43;
    let y19 = g46 ^ g47;
    let g49 = g6 ^ y19;
    let g50 = g40 ^ g38;
    let g51 = g50 ^ g13;
    let y27 = g49 ^ g51;
    let y3 = g45 ^ y27;
    let g54 = x[20] ^ x[28];
    let g55 = g54 ^ x[4];
    let y12 = g55 ^ g47;
    let g57 = g51 ^ x[20];
    let g58 = y12 ^ g57;
    let g59 = g54 ^ g50;
    let g60 = g45 ^ g59;
    let g61 = g55 ^ x[12];
    let y20 = g61 ^ g57;
    let y28 = g60 ^ y20;
    let y4 = g58 ^ y28;
    let g65 = x[29] ^ g58;
    let y21 = g2 ^ g60;
    let g67 = g65 ^ y21;
    let g68 = g1 ^ g61;
    let y29 = g3 ^ g65;
    let y13 = g68 ^ y29;
    let y5 = g67 ^ y13;
    let y6 = g9 ^ g67;
    let g73 = g8 ^ g68;
    let y15 = g12 ^ g73;
    let y23 = y15 ^ g17;
    let y31 = g6 ^ y23;
    let y7 = g13 ^ y31;
    let y8 = g7 ^ g23;
    let y25 = y1 ^ g31;
    let y9 = g35 ^ y25;
    let y11 = g17 ^ g46;
    let y22 = g5 ^ y6;
    let y14 = g73 ^ y22;
    let g84 = g13 ^ x[0];
    let y16 = g30 ^ g84;
    let y24 = g15 ^ y16;
    let y30 = g10 ^ y14;
    [
        y0, y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15, y16, y17, y18, y19,
        y20, y21, y22, y23, y24, y25, y26, y27, y28, y29, y30, y31,
    ]
}
