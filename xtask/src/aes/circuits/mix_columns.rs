//! MixColumns, as a circuit.

use crate::circuit::plane::Plane;

/// MixColumns in 88 gates. Plane 8r + i is bit i of row r.
///
/// The circuit is from NIST's Circuit Complexity program (github.com/usnistgov/Circuits), where it
/// is aes-mixcols-xor88-depth5.
pub(crate) fn mix_columns<P: Plane>(x: [P; 32]) -> [P; 32] {
    let g0 = x[15] ^ x[31];
    let g1 = x[7] ^ x[15];
    let g2 = x[0] ^ x[8];
    let g3 = g1 ^ g2;
    let g4 = x[16] ^ g3;
    let y24 = g0 ^ g4;
    let g6 = x[0] ^ g0;
    let g7 = x[24] ^ g6;
    let y0 = y24 ^ g7;
    let g9 = x[17] ^ x[25];
    let g10 = x[9] ^ g3;
    let y1 = g9 ^ g10;
    let g12 = x[10] ^ x[26];
    let g13 = g12 ^ x[2];
    let g14 = x[18] ^ g13;
    let g15 = x[1] ^ x[9];
    let g16 = g15 ^ x[2];
    let y2 = g14 ^ g16;
    let g18 = x[27] ^ x[11];
    let g19 = g18 ^ g1;
    let g20 = g19 ^ g14;
    let g21 = x[26] ^ x[18];
    let g22 = x[19] ^ g21;
    let y3 = g20 ^ g22;
    let g24 = x[20] ^ x[28];
    let g25 = x[3] ^ x[11];
    let g26 = g1 ^ g25;
    let g27 = x[12] ^ g26;
    let y4 = g24 ^ g27;
    let g29 = x[13] ^ x[21];
    let g30 = x[4] ^ x[12];
    let g31 = x[29] ^ g30;
    let y5 = g29 ^ g31;
    let g33 = x[22] ^ g29;
    let g34 = x[5] ^ x[21];
    let g35 = x[14] ^ x[30];
    let g36 = g34 ^ g35;
    let y6 = g33 ^ g36;
    let g38 = g35 ^ g0;
    let g39 = x[6] ^ x[30];
    let g40 = x[23] ^ g39;
    let y7 = g38 ^ g40;
    let g42 = x[23] ^ x[31];
    let g43 = x[24] ^ g42;
    let g44 = x[16] ^ g43;
    let y8 = g44 ^ g6;
    let g46 = x[25] ^ g44;
    let g47 = x[1] ^ x[17];
    let g48 = g47 ^ g2;
    let g49 = g48 ^ g7;
    let y9 = g46 ^ g49;
    let g51 = g47 ^ g21;
    let y10 = g51 ^ g16;
    let g53 = g0 ^ g18;
    let g54 = g53 ^ g12;
    let g55 = g25 ^ g22;
    let g56 = g54 ^ g55;
    let y11 = g42 ^ g56;
    let g58 = x[27] ^ g42;
    let g59 = g58 ^ x[19];
    let g60 = x[28] ^ g59;
    let g61 = x[4] ^ x[20];
    let g62 = g53 ^ g61;
    let y12 = g60 ^ g62;
    let g64 = g61 ^ g34;
    let y13 = g31 ^ g64;
    let y14 = g39 ^ g33;
    let g67 = x[14] ^ x[22];
    let g68 = x[7] ^ g67;
    let y15 = g42 ^ g68;
    let y16 = g43 ^ g2;
    let y17 = g46 ^ g15;
    let y18 = g9 ^ g13;
    let y19 = g59 ^ g55;
    let y20 = g60 ^ g30;
    let g75 = x[5] ^ x[29];
    let g76 = x[13] ^ g24;
    let y21 = g75 ^ g76;
    let g78 = x[6] ^ g75;
    let y22 = g78 ^ g36;
    let y23 = g68 ^ g38;
    let y25 = g49 ^ g10;
    let y26 = y18 ^ g51;
    let y27 = g20 ^ g56;
    let y28 = g62 ^ g27;
    let y29 = g76 ^ g64;
    let y30 = g67 ^ g78;
    let y31 = g1 ^ g40;
    [
        y0, y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15, y16, y17, y18, y19,
        y20, y21, y22, y23, y24, y25, y26, y27, y28, y29, y30, y31,
    ]
}
