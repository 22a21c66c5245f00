# Finds its own code through a branch's link, and reads a word of it through a TMU before running it.
# Output: the input plus twice that word's constant.

    brr ra2, r:linked
    idle 3
:linked
    mov r0, :constant - :linked
    add t0s, r0, ra2
    ldtmu0
    add r1, ra_input, r4
:constant
    ldi r2, 0x1234567
    add r1, r1, r2
    output r1
