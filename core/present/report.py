"""The audit as one self-contained page: the look and the totals, each material with its textures, and a chart."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from ..audit.findings import Audit, Finding
from ..audit.losses import Loss, Pictures
from ..audit.measure import TextureStats
from ..audit.settings import FAULTS, MATERIAL_GUARD, TILE_GUARD
from ..base.words import byte_count, counted
from ..export.presets import PRESETS
from ..render.screens import fitted
from ..scene.slots import SLOTS
from ..texture.mips.chain import MipChain
from .cards import level_image
from .markup import Markup, embedded, tag
from .report_chart import look_chart
from .report_pictures import crops, slider, view_words

NAMED_USERS = 5
THUMBNAIL_SIDE, BAR_PIXELS = 128, 60
PICTURED_MATERIALS = 100


def _histogram(stats: TextureStats, level_count: int) -> Markup:
    shares = stats.reads.levels[:level_count]
    bars = (
        tag(
            "span",
            tag("i", style=f"height:{share / shares.max() * BAR_PIXELS:.0f}px"),
            level,
            title=f"Level {level}: {share / shares.sum():.1%} of the reads",
        )
        for level, share in enumerate(shares)
    )
    return tag("figure", tag("div", *bars, class_="bars"), tag("figcaption", "Levels read; 0 is full size"))


def _facts(finding: Finding) -> Iterator[tuple[str, str]]:
    case, stats, errors = finding.case, finding.stats, finding.errors
    yield "File", finding.texture.file or "Not in a file"
    users = list(dict.fromkeys(name for _, name, _ in case.users))
    others = f" and {len(users) - NAMED_USERS} more" if len(users) > NAMED_USERS else ""
    yield "Used by", ", ".join(users[:NAMED_USERS]) + others
    if stats is None:
        return
    yield "Closest in", view_words(stats.view)
    if density := stats.density_at(50):
        yield "Density", f"{density:,.0f} texels per meter"
    if finding.case.seen_share is not None:
        yield "Seen", f"{finding.case.seen_share:.0%} of its used area, in {counted(stats.view_count, 'view')}"
    unit = "°" if case.recipe and case.recipe.meaning.role == "normal" else "/255"
    if "filtering" in errors:
        yield (
            "Error",
            ", ".join(f"{step} {errors[step]:.2f}{unit}" for step in ("filtering", "downsizing", "compression")),
        )
    if "mean" in errors:
        yield "Worst view", f"mean {errors['mean']:.2f}{unit}, worst tile {errors['worst_tile']:.1f}{unit}"


def _now_words(finding: Finding) -> str:
    words = [label for slot, label in SLOTS.items() if slot in finding.case.source.usage.all_slots]
    if now := finding.now:
        origin = "assumed" if now.is_assumed else "by its Godot settings"
        words.append("now {}×{} in {} ({}), {}".format(*now.size, now.format.label, origin, byte_count(now.nbytes)))
    return " · ".join(words)


def _texture(finding: Finding) -> Markup:
    texture, picture = finding.texture, tag("div")
    if finding.thumbnail is not None:
        chain, size = (
            MipChain((finding.thumbnail,), texture.srgb),
            fitted(texture.width, texture.height, THUMBNAIL_SIDE),
        )
        picture = embedded(level_image(chain, 0, size, texture.is_color), "", is_exact=False)
    facts = (each for label, text in _facts(finding) if text for each in (tag("dt", label), tag("dd", text)))
    histogram = _histogram(finding.stats, texture.level_count) if finding.stats else ""
    # The message of a texture that is too small says it already.
    faults = (fault for fault in finding.faults if fault.kind != finding.verdict)
    words = tag(
        "div",
        tag("h4", texture.title, " ", tag("span", finding.words, class_=f"tag {finding.verdict}")),
        tag("p", tag("b", finding.message, ".")),
        tag("p", _now_words(finding), class_="faint"),
        tag("ul", *(tag("li", tag("b", FAULTS[fault.kind], ". "), fault.message, ".") for fault in faults)),
        tag("details", tag("summary", "Measurements"), tag("div", tag("dl", *facts), histogram, class_="parts")),
    )
    return tag("div", picture, words, class_="texture")


def _bytes_words(findings: Sequence[Finding]) -> str:
    now, advised = sum(each.bytes_now for each in findings), sum(each.advised_bytes for each in findings)
    return f"{byte_count(now)} → {byte_count(advised)}"


def _material(name: str, findings: Sequence[Finding], loss: Loss | None, pictures: Pictures | None) -> Markup:
    figures = _bytes_words(findings)
    if loss:
        figures += f" · FLIP {loss.guarded_mean:.3f}, worst tile {loss.worst_tile:.3f}"
    heading = tag("header", tag("h3", name or "Not in a material"), tag("span", figures, class_="figure"))
    return tag("article", heading, crops(pictures) if pictures else "", *map(_texture, findings))


def _materials(audit: Audit) -> Iterator[Markup]:
    # Scenes may each have a material of one name; the worse one is shown.
    losses = {
        key.name: loss for key, loss in sorted(audit.losses.worst_of_materials().items(), key=lambda e: e[1].mean)
    }
    pictures = {key.name: each for key, each in sorted(audit.losses.crops.items(), key=lambda e: e[1].rank)}
    for index, (name, findings) in enumerate(audit.by_material.items()):
        yield _material(name, findings, losses.get(name), pictures.get(name) if index < PICTURED_MATERIALS else None)


def _totals(audit: Audit) -> Markup:
    settings, faulty = audit.settings, sum(bool(each.faults) for each in audit.findings)
    words = [audit.saving_words, counted(len(audit.findings), "texture"), f"{faulty} with faults"]
    if settings.budget_mb:
        words.append(
            f"the budget of {settings.budget_mb:g} MB is {'exceeded' if audit.is_over_budget_now else 'kept'} now"
        )
    state = "unjudged" if audit.losses.flip is None else "pass" if audit.passes else "fail"
    return tag("p", tag("span", audit.look_words, class_=f"tag {state}"), " ", " · ".join(words), class_="totals")


def _method(audit: Audit) -> Iterator[str]:
    settings = audit.settings
    yield (
        "Every view is lit twice under the same neutral lights: with the sources, and with the advised textures, "
        "really compressed. FLIP says how different the two look to someone who flips between them, from 0 to 1. "
        "At 0.03 they are hard to tell apart."
    )
    if settings.limits_look:
        yield (
            f"The limit is a mean of {settings.max_flip:g} over the textured pixels of every view, "
            f"{settings.max_flip * MATERIAL_GUARD:g} over those of each material, and "
            f"{settings.max_flip * TILE_GUARD:g} in every tile of 32×32 pixels."
        )
    maps = "Every map" if settings.limits_every_map else "A map that lighting cannot judge, such as a height map,"
    yield (
        f"{maps} must stay within {settings.mean_limit:g}/255 on average and {settings.tile_limit:g}/255 in its worst "
        "8×8 pixels. Normal maps count degrees, and a cut-out pixel that appears or vanishes counts as 100."
    )
    aim = "the best look within the budget" if settings.budget_mb else "the fewest bytes within the limits"
    yield (
        f"The advice is {aim}. Memory is on the GPU, with mips. The advice holds for these views and this screen; "
        "a closer camera or a larger screen needs a new audit."
    )


def report_html(audit: Audit) -> str:
    settings, worst = audit.settings, audit.losses.worst
    scenes = ", ".join(PurePath(scene).name for scene in audit.scenes)
    setup = [
        PRESETS[settings.preset].label,
        "{}×{}".format(*audit.size),
        audit.sampler.title,
        counted(audit.view_count, "view"),
    ]
    if settings.distance:
        setup.append(f"from {settings.distance:g} m")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", f"Texture audit: {scenes}"),
        tag("style", Markup(Path(__file__).with_suffix(".css").read_text("utf-8"))),
    )
    body = tag(
        "body",
        tag("h1", "Texture audit ", tag("span", " · ".join([scenes, *setup]), class_="faint")),
        slider(audit.losses.first) if audit.losses.first else "",
        _totals(audit),
        tag(
            "p",
            f"The worst view is {view_words(worst.view)}. " if worst else "",
            audit.baseline_words,
            ".",
            class_="faint",
        ),
        *(tag("p", note, ".", class_="note") for note in audit.notes),
        tag("h2", "Materials, the largest saving first"),
        *_materials(audit),
        *((tag("h2", "Look against memory"), look_chart(audit, worst.error)) if worst else ()),
        tag("h2", "How this was judged"),
        *(tag("p", paragraph) for paragraph in _method(audit)),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"
