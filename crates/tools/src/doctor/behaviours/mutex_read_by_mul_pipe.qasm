# Takes the mutex with the mul pipe, and passes a value through a row that all QPUs use. Without
# the mutex, another QPU's value comes back.
# Output: 32 times the input.

    mov r1, 0
    mov r2, 0
    mov r3, 32
:turn
    add r1, r1, r2;  mov r0, mutex
    mov vw_setup, vpm_write_rows(0, 1)
    mov vpm, ra_input
    idle 8
    mov vr_setup, vpm_read_rows(0, 1, 1)
    idle 3
    mov r2, vpm
    mov mutex, 0
    repeat_from r:turn
    add r1, r1, r2
    output r1
