# Sample s is value 0 plus s.

    load_value r0, 0
    add r1, r0, 1
    add r2, r0, 2
    add r3, r0, 3
    write_samples r0, r1, r2, r3
    wipe_and_end 0
