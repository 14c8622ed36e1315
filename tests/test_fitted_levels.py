"""Shrunken levels that are fitted to where, and at which level, their source is read."""

import building
import numpy as np
import pytest
from building import SQUARE, camera, file_image, quad
from mipscope.core.audit.subject import Inventory
from mipscope.core.audit.wear import measure_wear
from mipscope.core.base.tasks import drain
from mipscope.core.export.encoding import read_looks, recipe_for, uncompressed_chain
from mipscope.core.export.settings import ExportSettings
from mipscope.core.export.source import Source
from mipscope.core.export.usage import Usage
from mipscope.core.render.settings import Shading
from mipscope.core.scene.snapshot import Shot
from mipscope.core.scene.texture import Texture
from mipscope.core.texture.mips.chain import MipChain
from mipscope.core.texture.mips.fitting import Term, fitted
from mipscope.core.texture.sampling.plain import bilinear
from mipscope.core.texture.sampling.settings import Sampler

EVERYWHERE = np.ones((1, 1), np.float32)


def magnified(level, shape, wrap):
    sampler = Sampler(wrap_u=wrap, wrap_v=wrap)
    points = (np.indices(shape).reshape(2, -1).T[:, ::-1] + 0.5) / shape[::-1]
    return np.array([bilinear(level, uv, sampler) for uv in points])


@pytest.mark.parametrize("wrap", ["repeat", "clamp", "mirror"])
@pytest.mark.parametrize("seed", range(2))
def test_a_fit_is_the_weighted_least_squares_solution(wrap, seed):
    random, shape = np.random.default_rng(seed), (120, 8)  # more rows than one strip has
    source = MipChain.build(random.uniform(0.35, 0.65, (*shape, 3)).astype(np.float32), srgb=False)
    weights = random.uniform(0.5, 4, shape).astype(np.float32)
    guess = source.levels[1]
    tents = magnified(np.eye(guess[..., 0].size).reshape(*guess.shape[:2], -1), shape, wrap)
    roots = np.sqrt(weights).reshape(-1, 1)
    best = np.linalg.lstsq(tents * roots, source.levels[0].reshape(-1, 3) * roots, rcond=None)[0].reshape(guess.shape)
    ours = fitted(guess, [Term(source.levels[0], weights, "box")], None, False, (wrap, wrap))

    def avoidable_error(level):
        return np.sum((roots * tents @ (level - best).reshape(-1, 3)) ** 2)

    assert avoidable_error(ours) < 0.02 * avoidable_error(guess)  # four sweeps leave about 1%


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_level_that_stands_in_for_itself_stays_as_it_is(channels):
    level = building.noise(24, channels).reshape(24, 24, channels)
    assert np.array_equal(fitted(level, [Term(level, EVERYWHERE)], None, True, ("repeat", "clamp")), level)


def test_a_shared_texel_goes_to_the_face_that_is_seen():
    source = np.full((16, 16, 1), 40, np.uint8)
    source[:, 6:] = 200
    is_seen = (np.arange(16) < 6).astype(np.float32)[None]
    guess = MipChain.build(source, srgb=False).levels[2]
    ours = fitted(guess, [Term(source, EVERYWHERE, "box")], is_seen, False, ("clamp", "clamp"))
    boxed, fit = (magnified(each, (16, 16), "clamp").reshape(16, 16)[:, :6] for each in (guess, ours))
    assert boxed.max() > 100 and np.abs(fit - 40).max() < 3


def test_an_axis_that_is_not_shrunk_keeps_its_detail_at_every_level():
    grain = np.ascontiguousarray(building.detailed(256)[:1].repeat(256, axis=0))
    texture = Texture("grain", "", "", 256, 256, False, False, False, lambda: grain)
    source = Source(texture, Usage((frozenset({"roughness"}),) * 3 + (frozenset(),)), size=(256, 16))
    chain = uncompressed_chain(recipe_for(source, ExportSettings(), read_looks(source)))
    for ours, own in zip(chain.levels[:3], texture.chain().levels, strict=False):
        assert np.abs(ours[0].astype(int) - own[0]).mean() < 1


class OneView:
    view_count = 1

    def __init__(self):
        self.snapshot, self.camera, _ = building.shot()
        self.inventory = Inventory("", [], [], [], self.snapshot, [])

    def shots(self, chosen):
        yield Shot(self.snapshot, self.camera, 1)


def test_wear_tells_the_level_and_the_places_that_are_read(scene, tmp_path):
    image = file_image(tmp_path / "image.png", building.noise(512))
    quad(image, uvs=SQUARE / 2)
    quad(image, size=0.2, at=(0, 0, -0.01), uvs=SQUARE / 4 + 0.7)  # hidden behind the first
    camera(size=(128, 128), type="ORTHO", ortho_scale=2)
    subject = OneView()
    (wear,) = drain(measure_wear([subject], subject.snapshot.textures, Shading())).values()
    # 256 texels on 64 pixels. The views from the side see no finer level, and a slightly coarser one.
    shares = {level: each.mean() for level, each in wear.maps.items()}
    assert shares[2] > 0.85 * sum(shares.values())
    half = len(wear.maps[2]) // 2
    assert wear.maps[2][:half, :half].mean() == pytest.approx(0.9, abs=0.15)
    # The last row and column are left out: a pixel on the quad's very edge may wrap around to them.
    assert not wear.maps[2][half + 1 : -1].any() and not wear.maps[2][:, half + 1 : -1].any()


@pytest.mark.parametrize("lens", [{"type": "ORTHO", "ortho_scale": 2}, {"type": "PERSP"}])
def test_wear_counts_a_face_that_shows_from_beside_the_view(scene, tmp_path, lens):
    image = file_image(tmp_path / "image.png", building.noise(64))
    quad(image, uvs=SQUARE / 2)
    quad(image, size=0.9, at=(0, 0, -0.8), uvs=SQUARE / 4 + 0.7)  # hidden from the camera, but not from 20° beside it
    camera(size=(128, 128), **lens)
    subject = OneView()
    (wear,) = drain(measure_wear([subject], subject.snapshot.textures, Shading())).values()
    front, behind = wear.maps[0][:32, :32].sum(), wear.maps[0][44:, 44:].sum()
    assert 0.1 < behind / front < 0.6
