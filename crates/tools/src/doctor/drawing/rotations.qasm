# Sample s is value 0, plus the number of the lane that is s further on in the quad.

    load_value r0, 0
    and r1, elem_num, 3
    add ra0, r0, r1
    nop
    mov r0, ra0
    .rep lanes, 3
        nop;  mov r1 + lanes, ra0 << (lanes + 1)
    .endr
    write_samples r0, r1, r2, r3
    wipe_and_end 1
