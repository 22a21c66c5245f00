# Gives the binner each vertex as it is.

.include "triangle.qinc"

    pass_vertices VERTEX_WORDS
