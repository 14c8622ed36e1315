"""What a scene knows and an image does not: which errors in a level will be seen."""

from dataclasses import dataclass

from ..base.arrays import Array


@dataclass(frozen=True, eq=False)
class Importance:
    """An encoder minimizes the sum of `texels` × `channels` × error², plus `filtering` times that of blocks' means."""

    channels: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)  # the largest is 1; 0 for a channel that nobody reads
    texels: Array | None = (
        None  # (H, W) float32 in the level's own rows, about 1 where commonly read; None for all alike
    )
    filtering: float = 0.0  # filters average a block's noise away and keep its mean error, which so counts extra
