# Reads more uniforms than V3D_SRQUL could count, to show that it sets no limit.
# Further uniforms: a count, and the numbers from 1 to it. Output: the input plus their sum.

    mov r3, unif
    mov r1, ra_input
:next
    add r1, r1, unif
    repeat_from r:next
    output r1
