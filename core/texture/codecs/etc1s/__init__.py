"""ETC1S: the blocks of ETC1 that have one color and one table, drawn from two codebooks that a whole chain shares.

`fit` finds the best block for some texels. `chain` finds the best file: it takes turns at choosing, for every block,
the entries that are near enough and cheap to code (`walk`), and at improving the codebooks (`training`).
`containers.basis_lz` has the format's terms, and turns the blocks into bytes.
"""
