//! An assembler for the VideoCore IV QPU.
