# Modular exponentiation for moduli of up to 3118 bits.

.const LANES, 16
.const LIMBS, 15
.const LIMB_BITS, 13
.include "rsa/machine.qinc"
