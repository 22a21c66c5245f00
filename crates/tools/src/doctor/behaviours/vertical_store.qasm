# Fills rows 0 to 15 with the input plus the row's number, and stores them as columns.
# Output: the 16 columns.

    mov r0, mutex
    mov vw_setup, vpm_write_rows(0, 1)
    .rep row, 16
        add vpm, ra_input, row
    .endr
    mov vw_setup, dma_store_gap(0)
    mov vw_setup, dma_store_columns(0, 0, 16, 16)
    mov vw_addr, ra_output
    mov -, vw_wait
    mov mutex, 0
