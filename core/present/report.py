"""The audit as one self-contained page."""

import base64
import io
from collections.abc import Iterable
from html import escape
from pathlib import Path, PurePath

from PIL import Image

from ..audit.findings import Audit, Finding
from ..audit.settings import FAULTS
from ..export.presets import PRESETS
from ..scene.slots import SLOTS

NAMED_USERS = 5
BAR_PIXELS = 90


class _Markup(str):
    """Text that is HTML already. Anything else is escaped on its way into an element."""


def _tag(name: str, /, *content: object, **attributes: str) -> _Markup:
    opening = name + "".join(f' {key.rstrip("_")}="{escape(value)}"' for key, value in attributes.items())
    inner = "".join(each if isinstance(each, _Markup) else escape(str(each)) for each in content)
    return _Markup(f"<{opening}>" if name in ("img", "meta") else f"<{opening}>{inner}</{name}>")


def megabytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if count >= 95_000 or not count else f"{count / 1e3:.2g} kB"


def _picture(image: Image.Image, caption: str, style: str = "") -> _Markup:
    file = io.BytesIO()
    image.save(file, "PNG")
    source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return _tag("figure", _tag("img", src=source, alt=caption, class_=style), _tag("figcaption", caption))


def _histogram(finding: Finding) -> _Markup:
    shares = finding.case.reads.levels[: finding.case.texture.level_count]
    bars = (
        _tag(
            "span",
            _tag("i", style=f"height:{share / shares.max() * BAR_PIXELS:.0f}px"),
            level,
            class_="dropped" * (level < finding.case.ladder[0].dropped),
            title=f"Level {level}: {share / shares.sum():.1%} of the reads",
        )
        for level, share in enumerate(shares)
    )
    return _tag("figure", _tag("div", *bars, class_="bars"), _tag("figcaption", "Levels read; 0 is full size"))


def _facts(finding: Finding) -> Iterable[tuple[str, str]]:
    case, view, usage = finding.case, finding.view, finding.case.source.usage
    users = list(dict.fromkeys(f"{name} ({material})" for _, name, material in case.users))
    yield (
        "Used by",
        ", ".join(users[:NAMED_USERS]) + f" and {len(users) - NAMED_USERS} more" * (len(users) > NAMED_USERS),
    )
    yield "Feeds", ", ".join(label for slot, label in SLOTS.items() if slot in usage.all_slots)
    if view:
        yield "Decided by", f"{view.camera.name}, frame {view.frame}, {PurePath(view.scene).name}"
    if density := case.density_at(50):
        yield "Density", f"{density:,.0f} texels per meter"
    if finding.seen_share is not None:
        yield (
            "Seen",
            f"{finding.seen_share:.0%} of its used area, in {case.view_count} view{'s' * (case.view_count != 1)}",
        )
    if "filtering" in case.errors:
        unit, errors = "°" if case.recipe and case.recipe.meaning.role == "normal" else "/255", case.errors
        yield (
            "Error",
            ", ".join(f"{step} {errors[step]:.2f}{unit}" for step in ("filtering", "downsizing", "compression")),
        )
        yield "Worst view", f"mean {errors['mean']:.2f}{unit}, worst tile {errors['worst_tile']:.1f}{unit}"


def _verdict(finding: Finding) -> _Markup:
    return _tag("span", finding.words, class_=f"tag {finding.verdict}")


def _article(index: int, finding: Finding) -> _Markup:
    case, parts = finding.case, []
    if finding.thumbnail:
        parts.append(_picture(finding.thumbnail, "{}×{}".format(*finding.size)))
    parts += [
        _picture(Image.fromarray(crop), label, "crop")
        for crop, label in zip(case.crops, ("Now, at the worst spot", "As advised"), strict=False)
    ]
    parts += [_histogram(finding)] if case.view_count else []
    facts = (each for label, text in _facts(finding) if text for each in (_tag("dt", label), _tag("dd", text)))
    return _tag(
        "article",
        _tag("h3", case.texture.title, " ", _verdict(finding)),
        _tag("p", case.texture.file or "Not in a file", class_="faint"),
        _tag(
            "p",
            _tag("b", finding.advice_words),
            f": {megabytes(finding.bytes_now)} → {megabytes(finding.advised_bytes)}",
        ),
        _tag("div", *parts, _tag("dl", *facts), class_="parts"),
        _tag("ul", *(_tag("li", _tag("b", FAULTS[fault.kind], ". "), fault.message, ".") for fault in finding.faults)),
        id=f"t{index}",
    )


def _table(audit: Audit) -> _Markup:
    header = [_tag("th", each) for each in ("Texture", "Now", "Verdict", "Do this", "Also fix")] + [
        _tag("th", "Saves", class_="figure")
    ]
    rows = (
        _tag(
            "tr",
            _tag("td", _tag("a", each.case.texture.title, href=f"#t{index}")),
            _tag("td", "{}×{}".format(*each.size) if each.case.ladder else "", class_="figure"),
            _tag("td", _verdict(each)),
            _tag("td", each.advice_words),
            _tag(
                "td",
                ", ".join(dict.fromkeys(FAULTS[fault.kind] for fault in each.faults if fault.kind != each.verdict)),
            ),
            _tag("td", megabytes(saved) if (saved := each.bytes_now - each.advised_bytes) > 0 else "", class_="figure"),
        )
        for index, each in enumerate(audit.findings)
    )
    return _tag("table", _tag("tr", *header), *rows)


def _method(audit: Audit) -> list[str]:
    settings = audit.settings
    return [
        f"Every view is judged by itself, by the {settings.percentile:g}% of a texture's pixels that need the most "
        "detail. The view that needs the most gives the verdict; “4× too large” is per side.",
        "Advice is the smallest size, and then the cheapest format, whose picture stays close to the full-size "
        f"texture's in every view: within {settings.mean_limit:g}/255 on average and {settings.tile_limit:g}/255 in "
        "the worst 8×8 pixels, when really compressed. Where no format does, the best is advised. Normal maps count "
        "degrees, and a cut-out pixel that appears or vanishes counts as 100.",
        "Memory is on the GPU, with mips; “now” is the present size in the platform's usual format. "
        "The advice holds for these views and this screen. A closer camera or a larger screen needs a new audit.",
    ]


def report_html(audit: Audit) -> str:
    settings, faulty = audit.settings, sum(bool(each.faults) for each in audit.findings)
    totals = [
        (megabytes(audit.bytes_now), f"now, in {len(audit.findings)} texture{'s' * (len(audit.findings) != 1)}"),
        (megabytes(audit.advised_bytes), "as advised"),
        (f"{1 - audit.advised_bytes / max(audit.bytes_now, 1):.0%}" if audit.bytes_now else "0%", "saved"),
        (str(faulty), "with faults to fix"),
        *[(f"{settings.budget_mb:g} MB", f"budget, now {'exceeded' if audit.is_over_budget else 'kept'}")]
        * bool(settings.budget_mb),
    ]
    scenes = ", ".join(PurePath(scene).name for scene in audit.scenes)
    setup = [
        PRESETS[settings.preset].label,
        "{}×{}".format(*audit.size),
        audit.sampler.title,
        f"{audit.view_count} view{'s' * (audit.view_count != 1)}",
    ]
    setup += [f"from {settings.distance:g} m"] * bool(settings.distance)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width"),
        _tag("title", f"Texture audit: {scenes}"),
        _tag("style", _Markup(Path(__file__).with_suffix(".css").read_text("utf-8"))),
    )
    body = _tag(
        "body",
        _tag("h1", "Texture audit"),
        _tag("p", " · ".join([scenes, *setup]), class_="faint"),
        _tag("div", *(_tag("div", _tag("b", figure), words) for figure, words in totals), class_="totals"),
        *(_tag("p", note, ".", class_="note") for note in audit.notes),
        _tag("h2", "What to do, the largest saving first"),
        _table(audit),
        _tag("h2", "Each texture"),
        *(_article(index, finding) for index, finding in enumerate(audit.findings)),
        _tag("h2", "How this was judged"),
        *(_tag("p", paragraph) for paragraph in _method(audit)),
    )
    return f"<!doctype html>\n{_tag('html', head, body, lang='en')}\n"
