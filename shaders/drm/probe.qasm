# The test that runs when a device is opened on the DRM path. It looks up the words that lie
# where its own output should, so any surprise in coordinates, lanes, samples or tiles shows.
#
# Input 0 is as long as the target. Value 0 is a key.
# For each sample: output[lane] = (input[lane] ^ key) + input[the quad's lane before].

.include "fragment.qinc"

.set ra_word,    ra0
.set rb_samples, rb0
.set offset,     r2
.set key,        r3

    pixel_offset offset
    clamp offset, offset, 0, 3 * 16 + 4
    .rep sample, 4
        lookup t0s, offset, 0, 16 * sample
    .endr
    load_value key, 0
    .rep sample, 4
        ldtmu0
        mov ra_word, r4
        xor r0, r4, key
        mov r1, ra_word >> 1                # a regfile rotates within quads
        add rb_samples + sample, r0, r1
    .endr
    write_samples rb_samples, rb_samples + 1, rb_samples + 2, rb_samples + 3
    wipe_and_end 4
