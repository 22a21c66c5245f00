# Reads the input again, with 0 to 3 added to each element's address.
# Output: the input.

    and r0, elem_num, 3
    add t1s, r0, rb_input_addresses
    ldtmu1
    mov r1, r4
    output r1
