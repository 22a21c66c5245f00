# Modular exponentiation for moduli of up to 4158 bits, one number to a QPU.
# A column takes 40 products of 26 bits, and has room for 63.
.const LANES, 16
.const LIMBS, 20
.const LIMB_BITS, 13
.const SHARED_MULTIPLY_STEPS, 19
.const SHARED_SQUARE_STEPS, 17
.include "rsa/machine.qinc"
