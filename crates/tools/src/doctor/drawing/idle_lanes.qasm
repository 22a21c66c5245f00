# The same sum, of which each of the 16 lanes looks up one word, whether it has a pixel or not.

    shl r0, elem_num, 2
    clamp r0, r0, 0, 4
    lookup t0s, r0, 0, 0
    ldtmu0
    mov r0, r4
    .rep half, 4
        nop
        nop;  mov r1, r0 << (1 << half)
        add r0, r0, r1
    .endr
    write_samples r0, r0, r0, r0
    wipe_and_end 0
