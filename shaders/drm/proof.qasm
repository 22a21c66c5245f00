# The last draw of every job. It puts the job's number into a tile of its own, which is stored
# last, so the host can tell a job that ran to its end from one that a reset cut short.
#
# Uniforms: the number's four words, one for each sample.

.include "fragment.qinc"

    load_value r0, 0
    load_value r1, 1
    load_value r2, 2
    load_value r3, 3
    write_samples r0, r1, r2, r3
    wipe_and_end 0
