# Every sample is value 0.

    nop                         # the scoreboard may not be awaited in the first two words
    load_value r0, 0
    write_samples r0, r0, r0, r0
    wipe_and_end 0
