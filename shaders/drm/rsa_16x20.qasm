# Modular exponentiation for moduli of up to 4158 bits.

.const LANES, 16
.const LIMBS, 20
.const LIMB_BITS, 13
.include "rsa/machine.qinc"
