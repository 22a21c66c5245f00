# Modular exponentiation for moduli of up to 2078 bits, one number to a QPU.
# A column takes 20 products of 26 bits, and has room for 63.
.const LANES, 16
.const LIMBS, 10
.const LIMB_BITS, 13
.const SHARED_MULTIPLY_STEPS, 6
.const SHARED_SQUARE_STEPS, 0
.include "rsa/machine.qinc"
