# Gives the rasteriser the screen coordinates, Zs and 1/Wc of each vertex.

.include "triangle.qinc"

    pass_vertices 3
