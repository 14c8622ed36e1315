"""What is drawn over a view's picture: the legend, cards, the split's line, the probe's marker and the loupe."""

from functools import partial
from typing import Any

from ...core.jobs.cards import make_chain_card, make_probe_card, make_table_card
from ...core.present.cards import WIDTH, caption_card, label_card, legend_card
from ...core.present.loupe import around, close_up_square
from ...core.present.probe_card import FOOTPRINT_COLOR
from ...core.present.reading import reading_at
from ...core.present.text import BACKDROP, SKY
from ...operators.compiler import COMPILER
from .blit import Rect, draw_frame, draw_line, draw_picture, fill, upload
from .placing import RegionStage, free_rect, wanted_scale
from .view import INSTANT_SECONDS, View

GAP = 10
LOUPE_SIDE, CLOSE_UP_SIDE = 260, 290
MAGNIFIED_OVERLAYS = "lit", "look-error", "filtered", "error", "compression", "bleed"  # others hardly vary up close
SMALLEST_MARKER = 7
SHOW_PROGRESS_SECONDS = 0.3
ROOM_NEEDED = 560, 420  # cards shrink in a region smaller than this


def split_x(view: View, settings: Any) -> float:
    return float(view.rect.left + settings.split * view.rect.width)


def read_cursor(view: View, settings: Any) -> str:
    pixel = view.pixel_at(*view.cursor) if view.cursor else None
    drawn = view.drawn_at(pixel[0], settings.split) if pixel else None
    if not (drawn and pixel):
        return ""
    return COMPILER.if_compiled(partial(reading_at, drawn, *pixel)) or ""


class Hud:
    def __init__(self, view: View, context: Any) -> None:
        self.view, self.settings, self.free = view, context.scene.mipscope, free_rect(context)
        self.listing = context.window_manager.mipscope
        is_advice_shown = self.settings.preview == "recommended" and self.settings.overlay in MAGNIFIED_OVERLAYS
        self.has_close_up = self.listing.use_close_up and is_advice_shown
        self.whole = Rect(0, 0, context.region.width, context.region.height)
        room = min(self.free.width / ROOM_NEEDED[0], self.free.height / ROOM_NEEDED[1])
        self.scale = max(0.6, min(wanted_scale(context), int(room * 10) / 10))
        if view.stage:
            self.scale = view.stage.layout.scale
        self.gap = round(GAP * self.scale)
        self.taken: list[Rect] = []

    def draw(self) -> None:
        view, settings = self.view, self.settings
        self._want_cards()
        if view.stage:
            self._draw_stage(view.stage)
        if len(view.sides) > 1:
            self._draw_split()
        left, bottom = self.free.left + self.gap, self.free.bottom + self.gap
        if settings.show_legend and view.last_drawn and view.last_drawn[0].side.overlay == settings.overlay:
            first = view.last_drawn[0]
            shadings = tuple(each.side.shading for each in view.last_drawn)
            card = partial(legend_card, first.picture, shadings, self.scale)
            legend = view.kept("legend", (first.picture, shadings, self.scale), lambda: upload(card()))
            if view.stage:
                self._put_on_stage(view.stage, "legend", legend)
            else:
                bottom = self._put(legend, left, bottom).top + self.gap / 2
        if view.stage:
            left, bottom = view.rect.left + self.gap, view.rect.bottom + self.gap
        # The line keeps its room while it is empty, so that no card jumps as the cursor moves.
        self.taken.append(Rect(left, bottom, left + WIDTH * self.scale, bottom + 2.5 * self.gap))
        if settings.show_probe and view.camera:
            self._draw_marker(view.camera.width, *settings.probe)
        if self.has_close_up and len(view.drawn) > 1:
            self._draw_close_up(bottom)
        for name in view.cards:
            self._draw_card(name)
        if settings.use_loupe and view.cursor and view.drawn:
            self._draw_loupe(*view.cursor)
        view.reading = read_cursor(view, settings) if settings.show_legend else ""
        if words := self._status() or view.reading:
            self._put(self._label("line", words), left, bottom)

    def _draw_stage(self, stage: RegionStage) -> None:
        """Cover Blender's own view, which is framed otherwise."""
        fill(self.whole, BACKDROP)
        fill(self.view.rect, SKY)
        self.view.draw(self.settings)
        if self.settings.lecture_step:
            key = self.settings.lecture_step, int(stage.free.width), stage.layout.caption_scale
            caption = self.view.kept("caption", key, lambda: upload(caption_card(*key)))
            self._put(caption, stage.free.left, stage.free.top - caption.height)

    def _put_on_stage(self, stage: RegionStage, name: str, texture: Any) -> None:
        if name in stage.layout.cards:
            draw_picture(texture, stage.rect_of(stage.layout.cards[name].holding(texture.width, texture.height)))

    def _draw_loupe(self, x: int, y: int) -> None:
        view, settings = self.view, self.settings
        if view.camera is None or (pixel := view.pixel_at(x, y)) is None:
            return
        cell = settings.loupe_zoom * max(1, round(view.rect.width / view.camera.width))
        reach = max(1, round(LOUPE_SIDE * self.scale / cell / 2))
        pixels = around([each.picture.rgba for each in view.drawn], settings.split, *pixel, reach)
        side = (2 * reach + 1) * cell
        left, bottom = x - side // 2, y - side // 2
        self._draw_framed(upload(pixels), Rect(left, bottom, left + side, bottom + side))

    def _draw_close_up(self, floor: float) -> None:
        """The same few pixels of both sides, magnified, in the half of the view that the place is not in."""
        view, free, (across, down) = self.view, self.free, self.listing.close_up_at
        pictures = [each.picture.rgba for each in view.drawn]
        height, width = pictures[0].shape[:2]
        x, y, reach = close_up_square(pictures[-1], int(across * width), int(down * height))
        step, count = view.rect.width / width, 2 * reach + 1
        left, top = view.rect.left + (x - reach) * step, view.rect.top - (y - reach) * step
        place = Rect(left, top - count * step, left + count * step, top)
        draw_frame(place, (1, 1, 1), 1.5 * self.scale)
        ceiling = free.top - 5 * self.gap  # under the split's titles
        below, above = place.bottom - floor, ceiling - place.top
        room = min(CLOSE_UP_SIDE * self.scale, max(below, above) - self.gap, free.width / 2 - self.gap)
        zoom = max(int(room / count), 1)
        side = zoom * count
        bottom = round(floor if below > above else ceiling - side)
        middle = min(max(split_x(view, self.settings), free.left + side + self.gap), free.right - side - self.gap)
        for index, picture in enumerate(pictures):
            left = round(middle) + (index - 1) * side
            self.taken.append(Rect(left, bottom, left + side, bottom + side))
            self._draw_framed(upload(around([picture], 0, x, y, reach)), self.taken[-1])
            words = f"{view.sides[index].title} · {zoom}×"
            self._put(self._label(f"close-up {index}", words), left + self.gap / 2, bottom + self.gap / 2)

    def _draw_framed(self, texture: Any, rect: Rect) -> None:
        draw_picture(texture, rect)
        draw_frame(rect, (1, 1, 1), 1.5 * self.scale)

    def _status(self) -> str:
        task = self.view.pending
        is_slow = task is not None and task.seconds > SHOW_PROGRESS_SECONDS
        progress = f"{task.progress.label}: {task.progress.fraction:.0%}" if task and is_slow else ""
        return next((each.failure for each in self.view.tasks if each.failure), progress)

    def _want_cards(self) -> None:
        view, settings, scale = self.view, self.settings, self.scale
        pixel = tuple(settings.probe) if settings.show_probe else None
        first = view.drawn[0] if view.drawn and not view.picture.is_pending else None
        probed = first and pixel and view.drawn_at(pixel[0], settings.split)
        wishes: dict[str, Any] = {
            "probe": (probed, make_probe_card, pixel),
            "chain": (settings.show_chain and first, make_chain_card, pixel),
            "table": (settings.show_table and first, make_table_card),
        }
        for name, (drawn, make, *arguments) in wishes.items():
            task = view.cards[name]
            if not drawn:
                task.drop()
                continue
            is_new = task.want((drawn.picture, arguments, scale), partial(make, drawn, *arguments, scale))
            if is_new and task.last_seconds < 2 * INSTANT_SECONDS:
                task.step(INSTANT_SECONDS)

    def _draw_card(self, name: str) -> None:
        """A card keeps its last content while the next is being computed."""
        task = self.view.cards[name]
        if not getattr(self.settings, f"show_{name}"):
            self.view.shown_cards.pop(name, None)
        elif task.result is not None:
            self.view.shown_cards[name] = self.view.kept(name, task.key, lambda: upload(task.result))
        if name not in self.view.shown_cards:
            return
        if self.view.stage:
            self._put_on_stage(self.view.stage, name, self.view.shown_cards[name])
        else:
            self._place(self.view.shown_cards[name], may_yield=name != "probe" and self.settings.show_probe)

    def _label(self, name: str, words: str) -> Any:
        return self.view.kept(name, (words, self.scale), lambda: upload(label_card(words, self.scale)))

    def _place(self, texture: Any, may_yield: bool) -> None:
        """Put a card in the first spot along the sides where it covers the least, or leave the room to the probe."""
        free, width, height = self.free, texture.width, texture.height
        lefts = free.right - self.gap - width, free.left + self.gap
        bottoms = sorted([free.bottom + self.gap, *(each.top + self.gap / 2 for each in self.taken)])
        bottoms = [min(each, free.top - self.gap - height) for each in (*bottoms, free.top)]
        spots = [Rect(left, bottom, left + width, bottom + height) for bottom in bottoms for left in lefts]
        best = min(spots, key=lambda spot: sum(map(spot.overlap, self.taken)))
        if not (may_yield and any(map(best.overlap, self.taken))):
            self._put(texture, best.left, best.bottom)

    def _put(self, texture: Any, left: float, bottom: float) -> Rect:
        self.taken.append(Rect(round(left), round(bottom), round(left) + texture.width, round(bottom) + texture.height))
        draw_picture(texture, self.taken[-1])
        return self.taken[-1]

    def _draw_split(self) -> None:
        view, x = self.view, split_x(self.view, self.settings)
        top, bottom = min(view.rect.top, self.free.top), max(view.rect.bottom, 0)
        draw_line([(x, bottom), (x, top)], (1, 1, 1), 2 * self.scale)
        for sign in () if self.has_close_up else (-1, 1):  # the handle would cover the place
            near, tip, middle = x + sign * self.gap * 0.7, x + sign * self.gap * 1.3, (top + bottom) / 2
            draw_line(
                [(near, middle - self.gap * 0.6), (tip, middle), (near, middle + self.gap * 0.6)],
                (1, 1, 1),
                2 * self.scale,
            )
        for index, side in enumerate(view.sides):
            label = self._label(f"title {index}", side.title)
            self._put(label, x + self.gap if index else x - self.gap - label.width, top - self.gap - label.height)

    def _draw_marker(self, columns: int, x: int, y: int) -> None:
        rect = self.view.rect
        step = rect.width / columns
        boxes = [
            (x + 0.5, y + 0.5, max(step, SMALLEST_MARKER * self.scale) / 2, [each / 255 for each in FOOTPRINT_COLOR])
        ]
        if step > SMALLEST_MARKER:
            boxes.insert(0, (x | 1, y | 1, step, [1, 1, 1]))
        for across, down, reach, color in boxes:
            center_x, center_y = rect.left + across * step, rect.top - down * step
            box = Rect(center_x - reach, center_y - reach, center_x + reach, center_y + reach)
            draw_frame(box, color, 1.5 * self.scale)
        room = 4 * self.gap
        self.taken.append(Rect(center_x - room, center_y - room, center_x + room, center_y + room))
