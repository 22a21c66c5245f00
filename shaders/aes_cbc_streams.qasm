# CBC encryption of 128 streams a QPU, each under its own key. A pass takes one block from each.
#
# The keys differ from bit to bit of a plane, so they come from memory and the script's keys are zero.
# The last ciphertexts are still in the state's registers when the next pass loads. The chain starts
# from zero; the host XORs the IVs into the first blocks.
#
# Each pass of input starts at a multiple of 128.
# Uniforms, after those of frames/passes.qinc:
#   address of the QPU's keys: for each round key, 32 planes of 16 words

.const DECRYPT, 0
.include "aes/frame.qinc"
.include "generated/aes/load_chained.qinc"
.include "generated/aes/transpose_column.qinc"

.const rb_keys, rb4
.const ra_next_key, ra4

.const PLANES, 32
.const REQUESTS_AHEAD, 8

# Asks for plane `n` of a round key. Planes take the TMUs in turn.
# In: r0, the plane's address; r1, a plane's bytes. Out: r0, the next plane's address.
.macro request_plane, n
    .if n % 2
        add r0, r0, r1;  mov t1s, r0
    .else
        add r0, r0, r1;  mov t0s, r0
    .endif
.endm

# In: the state, ra_next_key. Out: the same, a round key further. Clobbers: r0, r1, r4.
.macro add_round_keys
    mov r1, 4 * 16
    mov r0, ra_next_key
    .rep n, REQUESTS_AHEAD
        request_plane n
    .endr
    ldtmu0
    .rep n, PLANES - 1
        .if n + REQUESTS_AHEAD < PLANES
            request_plane n
        .endif
        .if n % 2
            xor plane(n), plane(n), r4;  ldtmu0
        .else
            xor plane(n), plane(n), r4;  ldtmu1
        .endif
    .endr
    xor plane(PLANES - 1), plane(PLANES - 1), r4
    mov ra_next_key, r0
.endm

    begin_passes
    shl r0, elem_num, 2
    add rb_keys, r0, unif
    clear_state
    set_bit_masks
    wait_for_turn
    prefetch ra_source
    start_loading

    load_columns
    drop_column
    mov ra_next_key, rb_keys
    transpose_and_run :rounds_end

    # The load, each mix and the last row all lead here, and only the last row leaves STEP_TO_END.
    rounds r:rounds_end
    mov r0, STEP_TO_END
    sub.setf -, ra_step, r0
    add_round_keys
    brr.anynz -, r:substitute
    nop
    nop
    nop
    prefetch ra_source
    rows_to_columns
    unload_columns
    write_pass
    go_on_loading

    drop_column
    end_passes
