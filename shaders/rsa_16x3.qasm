# Modular exponentiation for moduli of up to 670 bits, one number to a QPU.
# A column takes 6 products of 28 bits, and has room for 15.
.const LANES, 16
.const LIMBS, 3
.const LIMB_BITS, 14
.const SHARED_MULTIPLY_STEPS, 0
.const SHARED_SQUARE_STEPS, 0
.include "rsa/machine.qinc"
