# CBC encryption of 128 streams a QPU, each under its own key. A pass takes one block from each.
#
# The keys differ from bit to bit of a plane, so they come from memory and the script's keys are zero.
# The last ciphertexts are still in the VPM when the next pass loads. To start that chain the kernel
# first stores its empty state; the host XORs the IVs into the first blocks.
#
# Uniforms, after those of aes/passes.qinc:
#   address of the script
#   address of the QPU's first pass of input, a multiple of 128
#   address of its keys: for each round key, 32 planes of 16 words
#   four zeros, as the key of the first store

.const DECRYPT, 0
.include "aes/rounds.qinc"
.include "aes/passes.qinc"
.include "generated/aes/load_chained.qinc"
.include "generated/aes/store.qinc"

.const rb_keys, rb4
.const rb_script, rb5
.const ra_next_key, ra4

.const PLANES, 32
.const REQUESTS_AHEAD, 4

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
    mov rb_script, unif
    set_fetch_pointer ra_source
    brr -, r:store
    shl r0, elem_num, 2
    add rb_keys, r0, unif
    nop

:pass
    load_columns 1
    drop_requests t0s
    brr -, ra_step, r:release
    prepare_rounds rb_script, :rounds_end
    mov ra_next_key, rb_keys
:release
    release_table r:transpose_bytes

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
    store_pass PLAIN, r:pass

    drop_requests t0s
    end_passes
