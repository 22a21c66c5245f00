# Modular exponentiation for moduli of up to 670 bits.

.const LANES, 16
.const LIMBS, 3
.const LIMB_BITS, 14
.include "rsa/machine.qinc"
