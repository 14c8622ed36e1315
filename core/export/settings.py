"""The settings of an export, and the choices made for one image. Importing this module loads no numpy."""

from dataclasses import dataclass

from ..base.errors import InputError
from ..base.limits import MAX_IMAGE_SIDE
from ..base.options import Settings, option
from ..texture.formats import FORMATS, WRITTEN_FORMATS
from ..texture.sampling.settings import WRAPS
from .presets import PRESETS, Preset

AUTO = "auto"
ROLES = {
    AUTO: ("Automatic", "From the material, or else from the file and its name"),
    "color": ("Color", "Color, with any alpha filtered on its own"),
    "cutout": ("Cutout", "Color whose alpha is cut off; every level keeps the same coverage"),
    "blend": ("Blend", "Color with soft transparency, weighted by its alpha"),
    "normal": ("Normal", "A tangent-space normal map, renormalized at every level"),
    "data": ("Data", "Independent channels such as roughness, filtered as stored"),
    "hdr": ("HDR", "Color beyond 1"),
}
FORMAT_CHOICES = {AUTO: ("Automatic", "The preset's best for the image's role")} | {
    name: (FORMATS[name].label, f"{FORMATS[name].bits_per_texel:.3g} bits per texel") for name in WRITTEN_FORMATS
}
CONTAINERS = {
    AUTO: ("Automatic", "The preset's first that holds the format"),
    "dds": ("DDS", "For Direct3D and Godot"),
    "ktx2": ("KTX2", "For Vulkan, mobile and the web"),
    "png": ("PNG Levels", "One uncompressed file a level"),
    "exr": ("EXR Levels", "One float file a level"),
}
QUALITIES = {
    "fast": ("Fast", "For previews"),
    "balanced": ("Balanced", "Close to the best, in a fraction of the time"),
    "best": ("Best", "For the final build"),
}
MIP_FILTERS = {
    "box": ("Box", "The plain average, as a GPU makes it"),
    "kaiser": ("Kaiser", "Sharper, with little ringing"),
    "lanczos": ("Lanczos", "Sharpest"),
}
GLTF_TEXTURES = {
    "basis": ("Basis Universal", "Stays compressed on every GPU, with our mips"),
    "webp": ("WebP", "The smallest download, but several times the GPU memory"),
}
_WRAP_CHOICES = {AUTO: ("Automatic", "From the material; a loose image repeats"), **WRAPS}


@dataclass(frozen=True)
class ImageChoices(Settings):
    role: str = option(AUTO, "Role", "What the image holds, which decides how its mips are made", ROLES)
    format: str = option(AUTO, "Format", "The format of this image, whatever the others get", FORMAT_CHOICES)
    lock: bool = option(False, "Lock", "Never shrink this image, and compress it only if it has a format of its own")
    min_size: int = option(1, "Min Size", "Never shrink the long side below this", low=1, high=MAX_IMAGE_SIDE)
    no_mips: bool = option(False, "No Mips", "Write the first level only")
    shipped: str = option("", "Shipped File", "A DDS or KTX2 file to preview in place of this image")


@dataclass(frozen=True)
class ExportSettings(Settings):
    preset: str = option(
        "any", "Preset", "What will load the files", {n: (p.label, p.description) for n, p in PRESETS.items()}
    )
    format: str = option(AUTO, "Format", "How texels are stored", FORMAT_CHOICES)
    container: str = option(AUTO, "Container", "The kind of file", CONTAINERS)
    role: str = option(AUTO, "Role", "The role of every image that has none of its own", ROLES)
    quality: str = option("balanced", "Quality", "How hard the encoder tries", QUALITIES)
    mip_filter: str = option("box", "Mip Filter", "How each level is made from the one above", MIP_FILTERS)
    max_size: int = option(
        0, "Max Size", "Drop levels until the long side fits; 0 keeps all", low=0, high=MAX_IMAGE_SIDE
    )
    wrap_u: str = option(AUTO, "Wrap U", "What filters see past the left and right edges", _WRAP_CHOICES)
    wrap_v: str = option(AUTO, "Wrap V", "What filters see past the top and bottom edges", _WRAP_CHOICES)
    flip_green: bool = option(False, "Flip Green", "Write normal maps in DirectX's convention, not OpenGL's")
    anti_glitter: bool = option(
        False, "Anti-Glitter", "Make roughness mips rougher by the bumps that their material's normal map loses"
    )
    zstd: bool = option(False, "Zstandard", "Compress KTX2 files further, without loss")
    rdo: float = option(
        0.0,
        "Rate-Distortion",
        "Lose a little quality so that BC blocks zip smaller; 0 is off, 1 is hard to see",
        low=0,
        high=100,
    )
    legacy_dds: bool = option(False, "Legacy DDS Header", "For old tools; it cannot say sRGB, nor hold BC6H or BC7")
    keep_folders: bool = option(False, "Keep Subfolders", "Give the output the source folder's subfolders")
    overwrite: bool = option(False, "Overwrite", "Also replace files that Mipscope did not write; never a source")
    textures: str = ""  # one of GLTF_TEXTURES, for a glTF file: it holds every user, so what none reads may go
    for_godot: bool = False  # its Basis files do not say that they are sRGB, which Godot 4.6 would decode twice

    @property
    def platform(self) -> Preset:
        return PRESETS[self.preset]

    def formats_in(self, container: str) -> tuple[str, ...]:
        names = self.platform.containers.get(container, ())
        if self.legacy_dds and container == "dds":
            return tuple(name for name in names if name not in ("bc6h", "bc7", "r16"))
        return names

    @property
    def containers(self) -> list[str]:
        """Those that may be written, the preferred first."""
        return list(self.platform.containers) if self.container == AUTO else [self.container]

    def container_for(self, format: str) -> str:
        """Raises InputError, naming an alternative, for a pair that the engine cannot load."""
        preset, label = self.platform, FORMATS[format].label
        options = self.containers[:1] if self.legacy_dds else self.containers
        options = sorted(options, key=lambda each: self.zstd and each != "ktx2")
        for container in options:
            if format in self.formats_in(container):
                return container
        if self.legacy_dds and format in preset.containers.get(options[0], ()):
            raise InputError(f"A legacy DDS header cannot hold {label}. Use BC3, or the usual header")
        if others := [each for each in preset.containers if format in self.formats_in(each)]:
            where = "" if self.preset == "any" else f" for {preset.label}"
            raise InputError(f"{options[0].upper()} cannot hold {label}{where}. Use the container {others[0]}")
        loaded = dict.fromkeys(name for names in preset.containers.values() for name in names)
        raise InputError(f"{preset.label} does not load {label}. Use another preset, or one of {', '.join(loaded)}")

    def check(self) -> None:
        """Refuse an impossible pair before any work is done."""
        if self.container not in (AUTO, *self.platform.containers):
            raise InputError(
                f"{self.platform.label} does not take {self.container.upper()} files. "
                f"Use the container {' or '.join(self.platform.containers)}"
            )
        if self.format != AUTO:
            self.container_for(self.format)
        if self.zstd and "ktx2" not in self.containers:
            raise InputError("Zstandard is for KTX2 files. Use the container ktx2, or turn it off")
