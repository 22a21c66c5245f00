# Uses only what has witnesses. If this fails, suspect the memory, the caches or the VPM's size.
# Output: the input.

    output ra_input
