# Modular exponentiation for moduli of up to 2078 bits.

.const LANES, 16
.const LIMBS, 10
.const LIMB_BITS, 13
.include "rsa/machine.qinc"
