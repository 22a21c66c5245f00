# CBC encryption of 128 streams a QPU, each under its own key. A pass takes one block from each.
#
# The keys differ from bit to bit of a plane, so they come from memory and the script's keys are zero.
# The last ciphertexts are still in the VPM when the next pass loads. To start that chain the kernel
# first stores its empty state; the host XORs the IVs into the first blocks.
#
# Each pass of input starts at a multiple of 128. The script of that first store is four zeros.
# Uniforms, after those of aes/passes.qinc:
#   address of the QPU's keys: for each round key, 32 planes of 16 words

.const DECRYPT, 0
.include "aes/rounds.qinc"
.include "aes/passes.qinc"
.include "generated/aes/load_chained.qinc"
.include "generated/aes/store.qinc"

.const rb_keys, rb4
.const ra_next_key, ra4

.const PLANES, 32
.const REQUESTS_AHEAD, 4

# In: the state, ra_next_key. Out: the same, a round key further. Clobbers: r0, r1, r4.
.macro add_round_keys
    mov r1, 4 * 16
    mov r0, ra_next_key
    .rep request, REQUESTS_AHEAD
        add r0, r0, r1;  mov t1s, r0
    .endr
    ldtmu1
    .rep n, PLANES - 1
        .if n + REQUESTS_AHEAD < PLANES
            add r0, r0, r1;  mov t1s, r0
        .endif
        xor plane(n), plane(n), r4;  ldtmu1
    .endr
    xor plane(PLANES - 1), plane(PLANES - 1), r4
    mov ra_next_key, r0
.endm

    begin_passes
    shl r0, elem_num, 2
    add rb_keys, r0, unif
    mov unif_addr, rb_record
    nop
    nop
    read_record
    brr -, r:store
    mov unif_addr, r0
    nop
    nop

:pass
    mov unif_addr, rb_record
    set_strides
    mov r0, vpm_read_columns(0, 0, 8, 4)
    add ra_vpm_setup, r0, ra_half
    mov r5rep, 32                       # column c is rotated left by c + 1 bytes
:1
    mov vr_setup, ra_vpm_setup
    add ra_vpm_setup, ra_vpm_setup, 1
    sub.setf r5rep, r5, 8
    nop
    load_head
    brr.anynz -, r:1
    load_tail
    drop_requests t0s
    read_record
    brr -, ra_step, r:release
    mov unif_addr, r0
    prepare_return :rounds_end
    mov ra_next_key, rb_keys
:release
    .rep half, 2
        brr -, r:transpose_bytes
        release_locks half
    .endr

    # The load, each mix and the last row all lead here, and only the last row leaves STEP_TO_END.
    rounds r:rounds_end
    mov r0, STEP_TO_END
    sub.setf -, ra_step, r0
    add_round_keys
    brr.anynz -, r:substitute
    nop
    nop
    nop
:store
    prefetch ra_source, t0s
    write_pass PLAIN
    start_first_store
    aim_second_store
    brr.anynz -, r:pass
    start_second_store

    drop_requests t0s
    end_passes
