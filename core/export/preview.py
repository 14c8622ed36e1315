"""Stand-ins that let a scene be sampled with its textures as they will ship."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..base.errors import InputError
from ..base.memo import recall, remember
from ..base.tasks import Job, Progress, drain
from ..scene.texture import Shipped, Texture, file_key
from ..texture.codecs.decode import decode_chain
from ..texture.containers.reading import read_container
from ..texture.mips.sizes import level_count
from ..texture.stored import Stored
from .manifest import fingerprint
from .recipe import export_size, role_by_links
from .shipment import Order, prepare


def _encoded(order: Order) -> Job[Stored]:
    stored: Stored | None = recall(order)
    if stored is None:
        yield Progress(f"Reading {order.source.texture.title}", 0.0)
        made = yield from prepare(order).encode()
        stored = remember(order, lambda: made)
    return stored


def _read(path: Path) -> Stored:
    return remember(file_key(path), lambda: read_container(path)) if path.is_file() else read_container(path)


def _from_file(path: Path) -> Job[Stored]:
    yield Progress(f"Reading {path.name}", 0.0)
    return _read(path)


def stand_in(order: Order) -> Texture:
    """The image's shipped file if it has one, or else what exporting it would give."""
    source, texture = order.source, order.source.texture
    blocks: Callable[[], Job[Stored]]
    if source.choices.shipped:
        path = Path(source.choices.shipped)
        try:
            stored = _read(path)
        except InputError as error:
            return replace(texture, key=str(path), fault=str(error))
        key, size, count, blocks = (
            file_key(path),
            (stored.width, stored.height),
            len(stored.levels),
            partial(_from_file, path),
        )
    else:
        # A flipped green is undone by the engine's shader, so it is not shown.
        order = replace(order, settings=replace(order.settings, flip_green=False))
        key, size, blocks = (
            fingerprint(order),
            export_size(source, order.settings, order.dropped)[0],
            partial(_encoded, order),
        )
        count = 1 if source.choices.no_mips else level_count(*size)
    is_normal = role_by_links(source, order.settings) == "normal"
    shipped = Shipped(texture, count, blocks, lambda: decode_chain(drain(blocks()), is_normal, texture.srgb))
    return replace(texture, key=f"{texture.key}|{key}", width=size[0], height=size[1], shipped=shipped)


def stand_ins(orders: Iterable[Order]) -> tuple[tuple[Texture, Texture], ...]:
    return tuple((order.source.texture, stand_in(order)) for order in orders if not order.source.texture.fault)
