"""One region's overlay: what it wants to show, the work towards that, and the drawing of the picture."""

import time
from collections.abc import Callable
from typing import Any

from ...core.jobs.view import draw_sides
from ...core.present.gpu_scene import depends_on_placement, gpu_scene_of
from ...core.present.picture import Drawn
from ...core.render.settings import Side
from ...core.render.shading.choice import Node, wanted_node
from ...core.scene.camera import Camera
from ...core.scene.material import OPAQUE
from ...core.scene.snapshot import Snapshot
from ...operators.previews import previewed_sides
from .blit import Rect, Style, draw_picture, fill, upload
from .live import LiveScene
from .placing import RegionStage, region_stage
from .region_camera import region_camera
from .shaders import LIVE_OVERLAYS
from .task import Task
from .watcher import Watcher

REST_SECONDS = 0.06
INSTANT_SECONDS = 0.02  # a picture this cheap is computed while the view moves
PLAYBACK_SECONDS = 0.25  # playback never rests, so it waits this long for a picture
LARGEST_LIVE_SIDE = 4096
HIDING_OPACITY = 0.8  # from this opacity up, nothing of Blender's own shows through a cut-out


class View:
    def __init__(self) -> None:
        self.picture, self.geometry = Task(), Task()
        self.cards = {name: Task() for name in ("probe", "chain", "table")}
        self.rect = Rect(0, 0, 1, 1)
        self.stage: RegionStage | None = None
        self.camera: Camera | None = None
        self.snapshot: Snapshot | None = None
        self.sides: tuple[Side, ...] = ()
        self.last_drawn: list[Drawn] = []  # outlives the picture, so that the legend holds still
        self.cursor: tuple[int, int] | None = None
        self.reading = ""
        self.problems: list[str] = []
        self.shown_cards: dict[str, Any] = {}
        self.changed_at = 0.0
        self._kept: dict[str, tuple[Any, Any]] = {}
        self._fit_choices: dict[str, str] = {}

    @property
    def is_moving(self) -> bool:
        return time.monotonic() < self.changed_at + REST_SECONDS

    @property
    def drawn(self) -> list[Drawn]:
        return self.picture.result or []

    @property
    def tasks(self) -> list[Task]:
        return [self.picture, self.cards["probe"], self.cards["chain"], self.geometry, self.cards["table"]]

    @property
    def pending(self) -> Task | None:
        """The most urgent task, unless it waits for the compiler and another does not."""
        return min((task for task in self.tasks if task.is_pending), key=lambda task: task.is_waiting, default=None)

    def kept(self, name: str, key: Any, make: Callable[[], Any]) -> Any:
        """Keep one thing, such as a GPU texture, under each name, made anew when its key changes."""
        if name not in self._kept or self._kept[name][0] != key:
            self._kept[name] = key, make()
        return self._kept[name][1]

    def update(self, context: Any, watcher: Watcher) -> None:
        self.camera, self.rect = camera, _ = region_camera(context)
        self.stage = region_stage(context, camera)
        if self.stage:
            self.rect = self.stage.rect_of(self.stage.layout.picture)

        is_playing = context.screen.is_animation_playing
        self.changed_at = max(self.changed_at, watcher.changed_at)
        self.snapshot = snapshot = watcher.snapshot(context, may_wait=self.is_moving and not is_playing)
        if snapshot is None:
            self.picture.drop()
            return
        self.sides = sides = previewed_sides(context.scene, snapshot, watcher.finder)
        if self.picture.want(
            (snapshot, camera.key, sides), lambda: draw_sides(snapshot, camera, sides, self._show_draft)
        ):
            self.changed_at = time.monotonic()
            patience = PLAYBACK_SECONDS if is_playing and sides[0].overlay not in LIVE_OVERLAYS else INSTANT_SECONDS
            if self.picture.last_seconds < patience:
                self.picture.step(patience)
        if self.drawn:
            self.last_drawn = self.drawn
            self._remember_fit(self.drawn[0])
        if sides[0].overlay in LIVE_OVERLAYS:
            swaps = sides[0].previews
            self._want_geometry(
                self.kept("previewed", (snapshot, swaps), lambda: snapshot.with_textures(dict(swaps))), sides[0]
            )

    def _show_draft(self, drawn: list[Drawn]) -> None:
        self.picture.result = drawn

    def _remember_fit(self, drawn: Drawn) -> None:
        if drawn.side.overlay == "fit":
            materials = drawn.frame.snapshot.materials
            self._fit_choices |= {
                materials[i].name: node[0].texture.name for i, node in drawn.picture.nodes.items() if node
            }

    def _want_geometry(self, snapshot: Snapshot, side: Side) -> None:
        choices = self._fit_choices if side.overlay == "fit" and not side.shading.texture else {}

        def choose() -> list[Node]:
            return [
                wanted_node(each, choices.get(each.name, side.shading.texture))
                or wanted_node(each, side.shading.texture)
                for each in snapshot.materials
            ]

        def identify() -> tuple[Any, list[Node]]:
            nodes = choose()
            placement = snapshot if depends_on_placement(nodes) else snapshot.instance_parts.tobytes()
            return (snapshot.pool, snapshot.parts, snapshot.materials, placement, nodes), nodes

        key, nodes = self.kept("choice", (snapshot, side.shading.texture, dict(choices)), identify)
        if self.geometry.want(key, lambda: gpu_scene_of(snapshot, nodes)) and not self.drawn:
            self.geometry.step()

    def clip_of(self, index: int, split: float) -> tuple[float, float]:
        return (0.0, 2.0) if len(self.sides) == 1 else (split, 2.0) if index else (0.0, split)

    def _is_live(self, side: Side) -> bool:
        return side.overlay in LIVE_OVERLAYS and side.previews == self.sides[0].previews

    def hide_solids(self, context: Any) -> None:
        """Blender's Solid mode draws a leaf as a whole gray card, which would show through the holes of ours."""
        has_picture = self.drawn or (self.geometry.result and self.sides and self._is_live(self.sides[0]))
        if not (has_picture and self.snapshot and context.space_data.shading.type == "SOLID"):
            return
        if any(material.opacity.kind != OPAQUE for material in self.snapshot.materials):
            background = context.preferences.themes[0].view_3d.space.gradients.high_gradient
            opacity = min(context.scene.mipscope.opacity / HIDING_OPACITY, 1)
            fill(self.rect, [255 * each for each in background], opacity, only_on_solids=True)

    def draw(self, settings: Any) -> None:
        dims_after = tuple(settings.probe) if settings.show_probe and settings.is_stepping else None
        for index, side in enumerate(self.sides):
            style = Style(settings.opacity, self.clip_of(index, settings.split))
            if self.drawn:
                picture = self.drawn[index].picture
                texture = self.kept(f"side {index}", picture, lambda: upload(picture.rgba))  # noqa: B023
                draw_picture(texture, self.rect, style._replace(has_grid=settings.show_probe, dims_after=dims_after))
            elif self._is_live(side) and self.geometry.result and self.snapshot and self.camera:
                scene = self.kept("scene", self.geometry.key, lambda: LiveScene(self.geometry.result))
                shrink = min(
                    1, LARGEST_LIVE_SIDE / max(self.rect.width, self.rect.height), self.camera.width / self.rect.width
                )
                size = [max(1, round(each * shrink)) for each in (self.rect.width, self.rect.height)]
                draw_picture(scene.draw(self.snapshot, self.camera, side, size), self.rect, style, is_packed=False)

    def pixel_at(self, x: float, y: float) -> tuple[int, int] | None:
        """The picture's pixel under the center of one of the region's."""
        across, down = (x + 0.5 - self.rect.left) / self.rect.width, (self.rect.top - y - 0.5) / self.rect.height
        if self.camera is None or not (0 <= across < 1 and 0 <= down < 1):
            return None
        return int(across * self.camera.width), int(down * self.camera.height)

    def drawn_at(self, x: int, split: float) -> Drawn | None:
        """The side that shows this column of the picture."""
        return self.drawn[-1 if x + 0.5 >= split * self.drawn[0].frame.camera.width else 0] if self.drawn else None
