"""BasisLZ, the lossless coding of ETC1S blocks in KTX2, after Binomial's and Khronos' specifications.

A block is an endpoint (a color and a table of four brightness steps) and a selector (which step each texel takes).
A file lists its distinct endpoints and selectors in two codebooks, which all levels share. A slice, the color or the
alpha of one level, then names an entry of each for every block, in Huffman codes.
"""
