# Modular exponentiation for moduli of up to 1566 bits.

.const LANES, 16
.const LIMBS, 7
.const LIMB_BITS, 14
.include "rsa/machine.qinc"
