# Unpacks a byte of regfile A and packs it into another register of it, both on the mul pipe.
# Output: the input with the bytes of each word reversed.

    mov r1, 0
    mov r2, 1
    mov ra2, -1
    add r1, r1, r2;  mov ra2.8a, ra_input.8d
    add r1, r1, r2;  mov ra2.8b, ra_input.8c
    add r1, r1, r2;  mov ra2.8c, ra_input.8b
    add r1, r1, r2;  mov ra2.8d, ra_input.8a
    output ra2
