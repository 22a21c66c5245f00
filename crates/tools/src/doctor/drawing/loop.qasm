# Every sample is the sum of the input's first 16 words, each looked up in a turn of a loop.

    mov r1, 60
    mov r2, 0
:turn
    reset_uniforms r0
    nop
    clamp r0, r1, 0, 4
    lookup t0s, r0, 0, 0
    sub.setf r1, r1, 4
    brr.anynn -, r:turn
    ldtmu0
    add r2, r2, r4
    nop
    write_samples r2, r2, r2, r2
    wipe_and_end 0
