"""Whether a cut-out thins out under the mips that a GPU would make."""

from typing import NamedTuple

from ..export.recipe import Recipe
from ..texture.mips.transfer import as_rgba
from ..texture.mips.transparency import coverage

DISSOLVED = 0.7  # of the first level's coverage


class Dissolve(NamedTuple):
    level: int  # the first that has lost too much
    first_coverage: float
    coverage: float


def find_dissolve(recipe: Recipe, coarsest: int) -> Dissolve | None:
    """Look at the levels down to `coarsest`."""
    meaning = recipe.meaning
    if not meaning.mask_channels:
        return None
    levels = [each for each in recipe.source.texture.chain().levels[: coarsest + 1] if each.size >= 64]
    shares = [coverage(as_rgba(each)[..., meaning.mask_channels[0]], meaning.cutoff) for each in levels]
    thin = (Dissolve(level, shares[0], share) for level, share in enumerate(shares) if share < DISSOLVED * shares[0])
    return next(thin, None)
