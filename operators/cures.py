"""The buttons that mend what an audit found. Each is one step of undo."""

from typing import TYPE_CHECKING, Any

from ..core.base.errors import InputError
from ..core.base.tasks import Job, Progress, fan_out, portion
from ..core.base.words import counted
from .audit import current_advice, has_audit
from .jobs import JobOperator
from .latest_audit import Latest

if TYPE_CHECKING:
    from ..core.audit.faults import Fault
    from ..core.audit.findings import Finding
    from ..core.export.source import Source


class _Cure(JobOperator):
    """It acts on the chosen row's fault of one kind."""

    bl_options = {"UNDO"}
    kind = ""

    @classmethod
    def chosen(cls, context: Any) -> "tuple[Finding, Fault] | None":
        finding = Latest.active_finding(context)
        return next(((finding, fault) for fault in finding.faults if fault.kind == cls.kind), None) if finding else None

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Choose a texture with this fault in the audit's list")
        return cls.chosen(context) is not None

    def start(self, context: Any) -> Job[Any]:
        chosen = self.chosen(context)
        assert chosen is not None
        self._finding = chosen[0]  # another row may be clicked meanwhile
        return self.prepare(context, *chosen)

    def prepare(self, context: Any, finding: "Finding", fault: "Fault") -> Job[Any]:
        raise NotImplementedError

    def note_cure(self, words: str) -> None:
        Latest.is_edited = True
        Latest.cured.add((self._finding, self.kind))
        self.report({"INFO"}, words)


class MIPSCOPE_OT_set_non_color(_Cure):
    """Set the image's color space to Non-Color"""

    bl_idname, bl_label = "mipscope.set_non_color", "Set to Non-Color"
    kind = "wrong-tag"

    def prepare(self, context: Any, finding: "Finding", fault: "Fault") -> Job[Any]:
        yield Progress(self.bl_label, 1.0)
        return finding.texture

    def finish(self, context: Any, result: Any) -> None:
        from .image_swaps import images_of

        images = images_of(result)
        if not images:
            raise InputError(f'"{result.name}" has changed since the audit. Audit again')
        if any(image.is_dirty for image in images):  # Blender reloads an image whose color space changes
            raise InputError(f'"{result.name}" has unsaved paint, which would be lost. Save it first')
        if not all(image.is_editable for image in images):
            raise InputError(f'"{result.name}" is linked. Make it local, or mend it in its own file')
        for image in images:
            image.colorspace_settings.name = "Non-Color"
        self.note_cure(f'"{result.name}" is now Non-Color')


class _NewImageCure(_Cure):
    """`prepare` returns a Replacement."""

    def finish(self, context: Any, result: Any) -> None:
        from .image_swaps import swap_image

        image = swap_image(context.scene, result)
        self.note_cure(f'The materials now use "{image.name}"')


class MIPSCOPE_OT_pad_islands(_NewImageCure):
    """Grow the UV islands' edges outward in a new, packed image, which the materials then use"""

    bl_idname, bl_label = "mipscope.pad_islands", "Pad Islands"
    kind = "bleed"

    def prepare(self, context: Any, finding: "Finding", fault: "Fault") -> Job[Any]:
        from ..core.texture.mips.padding import padded
        from .image_swaps import Replacement, swappable_nodes
        from .scene.sources import SourceFinder

        # Read anew, since the UVs may have been edited.
        source = SourceFinder().of_image(swappable_nodes(context.scene, finding.texture)[0].image, [])[0]
        if source.used is None:
            raise InputError(
                f'Not all uses of "{finding.texture.title}" go by UVs, so no texel is surely free. Pad it by hand'
            )
        yield Progress(self.bl_label, 0.1)
        pixels, is_used = source.texture.chain().levels[0], source.used.mask(finding.size)
        yield Progress(self.bl_label, 0.4)
        pixels = padded(pixels, is_used, fault.figures["padding"], source.usage.wraps)
        yield Progress(self.bl_label, 0.7)
        replacement = Replacement.of(source, "padded", pixels)
        yield Progress(self.bl_label, 1.0)
        return replacement


class MIPSCOPE_OT_shrink_flat(_NewImageCure):
    """Give the materials a packed image of 4×4 texels in the same color"""

    bl_idname, bl_label = "mipscope.shrink_flat", "Shrink to 4×4"
    kind = "flat"

    def prepare(self, context: Any, finding: "Finding", fault: "Fault") -> Job[Any]:
        from .image_swaps import Replacement

        yield Progress(self.bl_label, 0.5)
        # Not a value on the socket: the glTF exporter drops a constant that passes through other nodes.
        mean = finding.texture.chain().levels[-1]
        return Replacement.of(finding.case.source, "flat", mean.repeat(4, axis=0).repeat(4, axis=1))


class MIPSCOPE_OT_use_original(_Cure):
    """Give the materials the other image that has the same texels"""

    bl_idname, bl_label = "mipscope.use_original", "Use the Other"
    kind = "duplicate"

    def prepare(self, context: Any, finding: "Finding", fault: "Fault") -> Job[Any]:
        assert Latest.audit is not None
        named = fault.figures["of"], fault.figures["of_file"] or ""
        original = next(it.texture for it in Latest.audit.findings if (it.texture.name, it.texture.file) == named)
        yield Progress(self.bl_label, 1.0)
        return finding.texture, original

    def finish(self, context: Any, result: Any) -> None:
        from .image_swaps import show_instead, swappable_nodes
        from .scene.sources import image_choices

        nodes, (other, *_) = (swappable_nodes(context.scene, texture) for texture in result)
        if len({(node.image.alpha_mode, image_choices(node.image)) for node in (*nodes, other)}) > 1:
            names = f'"{result[0].name}" and "{other.image.name}"'
            raise InputError(f"{names} differ in Alpha, Lock or another of their settings. Set both alike first")
        show_instead(context.scene, nodes, other.image)
        self.note_cure(f'The materials now use "{other.image.name}"')


class MIPSCOPE_OT_use_advised_sizes(JobOperator):
    """Make a packed copy of each image at its advised size, which the materials then use. No file is changed"""

    bl_idname, bl_label = "mipscope.use_advised_sizes", "Use Advised Sizes"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return has_audit(cls)

    def start(self, context: Any) -> Job[Any]:
        from ..core.export.encoding import read_looks, recipe_for, uncompressed_chain
        from ..core.export.recipe import export_size
        from .image_swaps import Replacement

        settings = Latest.export_settings(context.scene)
        advice = yield from portion(current_advice(self, context.scene), 0, 0.2)

        def is_smaller(source: "Source") -> bool:
            width, height = export_size(source, settings)
            return width * height < source.texture.width * source.texture.height

        def shrink(source: "Source") -> Replacement:
            recipe = recipe_for(source, settings, read_looks(source, source.texture.chain()))
            return Replacement.of(source, "{}x{}".format(*recipe.size), uncompressed_chain(recipe).levels[0])

        return (yield from portion(fan_out("Shrinking", shrink, list(filter(is_smaller, advice))), 0.2, 1))

    def finish(self, context: Any, result: Any) -> None:
        from .image_swaps import swap_image

        count = 0
        for replacement in result:
            try:
                swap_image(context.scene, replacement)
                count += 1
            except InputError as error:
                self.warn([str(error)])
        Latest.is_edited |= count > 0
        self.report({"INFO"}, f"The materials now use {counted(count, 'smaller image')}")


CURES = {
    each.kind: each
    for each in (MIPSCOPE_OT_set_non_color, MIPSCOPE_OT_pad_islands, MIPSCOPE_OT_shrink_flat, MIPSCOPE_OT_use_original)
}
