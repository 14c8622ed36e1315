"""UASTC, the 4×4 format of Basis Universal that a loader turns into ASTC, BC7, ETC or BC1, whichever the GPU reads.

It follows the chapter "Universal ASTC" of the Khronos Data Format Specification. A block's 16 bytes hold, from the
lowest bit up: the mode's code, hints for the ETC and BC1 transcoders, a selector, endpoints, and indices (which the
specification calls weights; here a weight says how much an error counts). All before the indices is the block's head.
"""
