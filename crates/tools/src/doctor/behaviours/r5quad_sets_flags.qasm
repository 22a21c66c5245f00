# Adds 8 to a value that is equal in all elements, into r5quad. Each flag changes both ways.
# Output for each of the sums: 8 times r5, plus 4 for C, 2 for N and 1 for Z.

.macro add_8_to, value
    mov r5rep, value
    mov r1, 0
    add.setf r5quad, r5, 8
    or.ifz r1, r1, 1
    or.ifn r1, r1, 2
    or.ifc r1, r1, 4
    shl r2, r5, 3
    or r1, r1, r2
    output r1
.endm

    mov.setf -, 1
    add_8_to -8
    add_8_to -9
    add_8_to -7
    add_8_to 0
