"""What a file's name, and the names beside it, say about an image that no material explains."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

COLOR = "base-color"
_SLOT_WORDS = {
    COLOR: "albedo alb basecolor basecolour basemap bc col color colour diff dif diffuse",
    "emission": "emission emissive emit glow",
    "normal": "n nm nmap ddn ddna nor norm nrm nrml nml normal normals normalgl normaldx normalmap",
    "roughness": "r rgh rough roughness",
    "gloss": "gloss glossiness smoothness",
    "metallic": "m mtl metal metallic metalness",
    "occlusion": "ao occ occlusion ambientocclusion",
    "displacement": "h bump depth disp displace displacement height heightmap parallax dem elevation",
    "alpha": "alpha opacity cutout transparency",
    "other": "mask masks maskmap spec specular flow flowmap splat splatmap cavity curv curvature thickness "
    "anisotropy transmission translucency sss sdf id position vector data packed",
}
SLOT_OF_WORD = {word: slot for slot, words in _SLOT_WORDS.items() for word in words.split()}
# Maps that hold several slots, by channel. Their other orders are spelled out letter by letter.
_LETTERS = {
    "a": "occlusion",
    "o": "occlusion",
    "r": "roughness",
    "m": "metallic",
    "d": "displacement",
    "h": "displacement",
}
_PACKED_WORDS = "orm arm rma rmo mra mro mrao rmao aorm ord ard orh arh ormh armh ormd mr rm"
PACKINGS = {word: tuple(_LETTERS[each] for each in word.replace("ao", "o")) for word in _PACKED_WORDS.split()}
# glTF's order, in which red is occlusion or nothing.
_GLTF = "occlusion", "roughness", "metallic"
_GLTF_WORDS = "metalrough metalroughness metallicroughness roughnessmetallic occlusionroughnessmetallic"
PACKINGS |= dict.fromkeys(_GLTF_WORDS.split(), _GLTF)
UNORDERED_PACKINGS = "mr", "rm"  # glTF's order for some, red and green for others
# These also describe what a picture shows, as in rusty_metal or hair_R.
EVERYDAY_WORDS = frozenset(
    "r m h n metal rough gloss depth flow splat glow arm id data position vector packed mask cutout dem".split()  # noqa: SIM905
)
PALETTE_WORDS = frozenset({"palette", "pallete", "swatch", "swatches", "lut"})

_SIZES = re.compile(r"(?i)\d+_?bits?|\d+x\d+")
_DIRECTX = re.compile(r"(?i)direct_?x")
_OPENGL = re.compile(r"(?i)open_?gl")
_WORD = re.compile(r"[vV]\d+|[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+[kK]?|[^\W\d_a-zA-Z]+")
_FILLERS = re.compile(r"\d+k?|gl|dx|ogl|map|tex|texture|v\d+|lod|final|new|old|copy|baked?|raw")


@dataclass(frozen=True)
class Clue:
    word: str = ""  # the one that tells; empty if none does
    slots: tuple[str, ...] = (COLOR,)  # one for the whole image, or one for each channel
    alpha_slot: str = ""  # if the name gives one
    is_sure: bool = False  # the pixels need not agree
    is_last: bool = False  # where artists put a map's kind
    is_directx: bool = False
    is_palette: bool = False
    set_color: str = ""  # a file beside it that is the color map of the same set
    set_member: str = ""  # a file beside it that is named as one of this image's other maps

    @property
    def is_surely_data(self) -> bool:
        return self.is_sure and self.slots[0] not in (COLOR, "emission")


def _all_words(stem: str) -> list[str]:
    plain = _OPENGL.sub("_gl_", _DIRECTX.sub("_dx_", _SIZES.sub("_", stem)))
    return [word.lower() for word in _WORD.findall(plain)]


def _words(stem: str) -> list[str]:
    return [word for word in _all_words(stem) if not _FILLERS.fullmatch(word)]


def _slots_of(word: str) -> tuple[str, ...]:
    if word in UNORDERED_PACKINGS:
        return ("other",) * 3
    return PACKINGS.get(word) or (SLOT_OF_WORD[word],)


def _last_words(words: list[str]) -> Clue:
    """Read the end of a name, where two or three words may make one meaning."""
    *_, third, before, last = "", "", *words
    kinds = tuple(SLOT_OF_WORD.get(word, "") for word in (third, before, last))
    if kinds == _GLTF or set(kinds[1:]) == {"roughness", "metallic"}:
        word = f"{before} {last}"
        # In rough_metal_color or rusty_metal_rough, one of the two is the thing's name.
        return Clue(word, _GLTF, is_sure=kinds == _GLTF or not EVERYDAY_WORDS.issuperset((before, last)), is_last=True)
    is_appended = kinds[2] not in ("", COLOR, "normal", "emission") and last != "mask"
    if kinds[1] in (COLOR, "normal") and is_appended and before not in EVERYDAY_WORDS:
        # The last word names the workflow, or what alpha holds.
        return Clue(before, (kinds[1],), kinds[2], is_last=True)
    if kinds[1:] == ("metallic", "gloss") and before not in EVERYDAY_WORDS:
        return Clue(f"{before} {last}", ("metallic",), "gloss", is_sure=True, is_last=True)
    return Clue(last, _slots_of(last), is_sure=last not in EVERYDAY_WORDS, is_last=True)


def _own_clue(words: list[str]) -> Clue:
    """The last telling word counts: metal_plate_color is color."""
    if words and (words[-1] in SLOT_OF_WORD or words[-1] in PACKINGS):
        return _last_words(words)
    for word in reversed(words):
        if (word in SLOT_OF_WORD or word in PACKINGS) and word not in EVERYDAY_WORDS:
            return Clue(word, _slots_of(word))
    return Clue()


class FileSet:
    """The names in one folder, grouped by what is left of each without its last word."""

    def __init__(self, stems: Iterable[str] = ()) -> None:
        self._members: dict[tuple[str, ...], list[tuple[str, Clue]]] = {}
        for stem in sorted(stems):
            words = _words(stem)
            if (clue := _own_clue(words)).is_last:
                shared = words[:-2] if words[-2:] == ["base", "color"] else words[:-1]
                self._members.setdefault(tuple(shared), []).append((stem, clue))

    def clue_for(self, stem: str, may_be_color: bool = True) -> Clue:
        """`may_be_color` is false for an image that Blender has as Non-Color."""
        words, all_words = _words(stem), _all_words(stem)
        colors = [name for name, clue in self._members.get(tuple(words[:-1]), ()) if clue.slots == (COLOR,)]
        longer = [name for name, clue in self._members.get(tuple(words), ()) if clue.is_surely_data]
        clue = _own_clue(words)
        if not may_be_color:
            is_named = clue.slots[0] not in (COLOR, "emission")
            clue = replace(clue, is_sure=True) if is_named else Clue(slots=("other",), is_sure=True)
        return replace(
            clue,
            is_directx=bool({"dx", "normaldx"} & set(all_words)),
            is_palette=bool(PALETTE_WORDS & set(words)),
            set_color=next((name for name in colors if name != stem), "") if len(words) > 1 else "",
            set_member=next(iter(longer), "") if words else "",
        )
