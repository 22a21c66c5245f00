# Every sample is value 0 plus the quad's number in the target.

    quad_index r1
    load_value r0, 0
    add r0, r0, r1
    write_samples r0, r0, r0, r0
    wipe_and_end 0
