# Modular exponentiation for moduli of up to 3118 bits, one number to a QPU.
# A column takes 30 products of 26 bits, and has room for 63.
.const LANES, 16
.const LIMBS, 15
.const LIMB_BITS, 13
.const SHARED_MULTIPLY_STEPS, 14
.const SHARED_SQUARE_STEPS, 8
.include "rsa/machine.qinc"
