# Takes the mutex 1 to 8 words after a VPM write, with no read in between, and stores that row.
# Output: the input plus 0, 1 and so on to 7.

.rep gap, 8
    mov vw_setup, rb_write
    add vpm, ra_input, gap
    idle gap
    mov r0, mutex
    store_row
    mov mutex, 0
.endr
