# Every sample is the sum of all 64 registers, of which the nth holds value 0 plus n.

    load_value r0, 0
    .rep n, 32
        add r0, r0, 1;  mov ra0 + n, r0
        add r0, r0, 1;  mov rb0 + n, r0
    .endr
    mov r0, 0
    .rep n, 32
        add r0, r0, ra0 + n
        add r0, r0, rb0 + n
    .endr
    write_samples r0, r0, r0, r0
    wipe_and_end 32
