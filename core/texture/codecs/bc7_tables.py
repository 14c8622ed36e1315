"""What the BC7 format fixes: the modes that we write, and the ways to split a block in two.

A block is 4×4 texels in 128 bits. Its texels form one subset or two. A subset has two endpoint colors, and each
texel an index that picks a color on the line between them. A mode is one way to share the bits among these.
"""

from typing import NamedTuple

import numpy as np

from .line_fit import NO_P_BIT, OWN_P_BIT, P_BIT_OF_ALPHA, SHARED_P_BIT


class Mode(NamedTuple):
    number: int
    subsets: int
    partition_bits: int
    rotation_bits: int  # swap alpha with a color channel; we leave them 0
    color_bits: int  # of an endpoint's red, green and blue, without the p-bit
    alpha_bits: int  # without any, the block is opaque
    p_bit: int  # one more low bit, common to an endpoint's channels
    index_bits: int

    @property
    def steps(self) -> int:
        """From one endpoint to the other."""
        return int(2**self.index_bits - 1)


# fmt: off
#             number  subsets  partition  rotation  color  alpha  p-bit           index
MODE_1 = Mode(1,      2,       6,         0,        6,     0,     SHARED_P_BIT,   3)  # two lines of 8 colors
MODE_3 = Mode(3,      2,       6,         0,        7,     0,     OWN_P_BIT,      2)  # two of 4, with finer endpoints
MODE_5 = Mode(5,      1,       0,         2,        7,     8,     NO_P_BIT,       2)  # one of 4, and alpha apart
MODE_6 = Mode(6,      1,       0,         0,        7,     7,     P_BIT_OF_ALPHA, 4)  # one of 16, through RGBA
# fmt: on
MODES = MODE_1, MODE_3, MODE_5, MODE_6

# The partitions, in reading order. A dot is a texel of the first subset; # and A are of the second.
# Each subset has an anchor, whose index is stored with one bit less: the top left texel, and A.
_PARTITIONS = """
..##  ...#  .###  ...#  ....  ..##  ...#  ....  ....  ..##  ....  ....  ...#  ....  ....  ....
..##  ...#  .###  ..##  ...#  .###  ..##  ...#  ....  .###  ...#  ....  .###  ....  ####  ....
..##  ...#  .###  ..##  ...#  .###  .###  ..##  ...#  ####  .###  ...#  ####  ####  ####  ....
..#A  ...A  .##A  .##A  ..#A  ###A  ###A  .##A  ..#A  ###A  ###A  .##A  ###A  ###A  ###A  ###A

....  .#A#  ....  .#A#  ..A#  ....  ....  .###  ..A#  ....  .#A.  ..A#  ...#  ....  .#A#  ..A#
#...  ...#  ....  ..##  ...#  #...  ....  ..##  ...#  #...  .##.  .##.  .###  ####  ...#  #..#
###.  ....  A...  ...#  ....  A#..  A...  ..##  ...#  A...  .##.  .##.  A##.  A###  #...  #..#
###A  ....  ###.  ....  ....  ###.  ##..  ...A  ....  ##..  .##.  ##..  #...  ....  ###.  ##..

.#.#  ....  .#.#  ..##  ..A#  .#.#  .##.  .#.#  .#A#  ...#  ..A#  ..A#  .#A.  ..##  .##.  ....
.#.#  ####  #.A.  ..##  ##..  .#.#  #..#  #.#.  ..##  ..##  ..#.  #.##  #..#  ##..  .##.  .#A.
.#.#  ....  .#.#  A#..  ..##  A.#.  .##.  #.#.  ##..  A#..  .#..  ##.#  #..#  ##..  #..#  .##.
.#.A  ###A  #.#.  ##..  ##..  #.#.  #..A  .#.A  ###.  #...  ##..  ##..  .##.  ..#A  #..A  ....

.#..  ..A.  ....  ....  .##.  ..##  .#A.  ..A#  .##.  .##.  .###  ...#  ....  ..A#  ..A.  .#..
##A.  .###  ..A.  .#..  ##..  .##.  ..##  #..#  ##..  ..##  ###.  #...  ####  ..##  ..#.  .#..
.#..  ..#.  .###  A##.  #..#  ##..  #..#  ##..  ##..  ..##  #...  ###.  ..##  ####  ###.  .###
....  ....  ..#.  .#..  ..#A  #..A  ##..  .##.  #..A  #..A  ...A  .##A  ..#A  ....  ###.  .##A
"""
PARTITION_COUNT = 64
_drawn = np.array([list(word) for word in _PARTITIONS.split()]).reshape(4, 4, 16, 4)  # band, row, partition, column
_texels = _drawn.swapaxes(1, 2).reshape(PARTITION_COUNT, 16)
SECOND_SUBSETS = ((_texels != ".") @ 2 ** np.arange(16)).astype(np.int32)  # a bit for each texel
SECOND_ANCHORS = np.argmax(_texels == "A", axis=1)
