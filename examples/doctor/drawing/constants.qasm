# Every sample is value 0.

    load_value r0, 0
    write_samples r0, r0, r0, r0
    wipe_and_end 0
