# Modular exponentiation for moduli of up to 1118 bits.

.const LANES, 16
.const LIMBS, 5
.const LIMB_BITS, 14
.include "rsa/machine.qinc"
