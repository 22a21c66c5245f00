# Every sample is value 0, plus the lane's number in its quad, plus 4 times that of its pixel.

    load_value r0, 0
    and r1, elem_num, 3
    add r0, r0, r1
    mov r1, y_coord
    and r1, r1, 1
    add r1, r1, r1
    and r2, x_coord, 1
    add r1, r1, r2
    shl r1, r1, 2
    add r0, r0, r1
    write_samples r0, r0, r0, r0
    wipe_and_end 0
