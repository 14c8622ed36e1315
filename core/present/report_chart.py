"""The report's chart of look against bytes."""

import math

from ..audit.findings import Audit
from ..base.words import byte_count
from .markup import Markup, tag

WIDTH, HEIGHT = 720, 300
LEFT, RIGHT, TOP, BOTTOM = 52, 700, 14, 256
FLIP_STEPS = 0.005, 0.01, 0.02, 0.05, 0.1, 0.2


def _byte_ticks(low: float, high: float) -> list[int]:
    factors = (1, 2, 5) if high / low < 2000 else (1,)
    return [size for power in range(13) for factor in factors if low <= (size := factor * 10**power) <= high]


def look_chart(audit: Audit, flip: float) -> Markup:
    """Bytes run along a logarithmic axis. `flip` is the advice's, as verified."""
    limit = audit.settings.max_flip
    highest = max(2.5 * limit, 1.25 * flip)
    curve = sorted((cost, each) for cost, each in audit.curve if each <= highest)
    sizes = [max(size, 1) for size in (audit.bytes_now, audit.advised_bytes, *(cost for cost, _ in curve))]
    low, high = min(sizes) / 1.3, max(sizes) * 1.3

    def x(size: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * math.log(max(size, 1) / low) / math.log(high / low), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value / highest, 1)

    step = next((each for each in FLIP_STEPS if highest / each <= 6), 0.5)
    parts = []
    for value in (index * step for index in range(int(highest / step) + 1)):
        parts.append(tag("line", x1=LEFT, x2=RIGHT, y1=y(value), y2=y(value), class_="grid"))
        parts.append(tag("text", f"{value:.3g}", x=LEFT - 8, y=y(value) + 4, text_anchor="end"))
    parts += [
        tag("text", byte_count(size), x=x(size), y=BOTTOM + 18, text_anchor="middle") for size in _byte_ticks(low, high)
    ]
    parts.append(tag("text", "GPU memory", x=(LEFT + RIGHT) / 2, y=HEIGHT - 4, text_anchor="middle"))
    if audit.settings.limits_look:
        parts.append(tag("line", x1=LEFT, x2=RIGHT, y1=y(limit), y2=y(limit), class_="limit"))
        parts.append(tag("text", "Limit", x=LEFT + 6, y=y(limit) - 6))
    now, chosen = x(audit.bytes_now), x(audit.advised_bytes)
    parts += [
        tag("polyline", points=" ".join(f"{x(cost)},{y(each)}" for cost, each in curve), class_="curve"),
        tag("line", x1=now, x2=now, y1=TOP, y2=BOTTOM, class_="now"),
        tag("text", f"Now, {byte_count(audit.bytes_now)}", x=now - 6, y=TOP + 12, text_anchor="end"),
        tag("circle", cx=chosen, cy=y(flip), r=6, class_="chosen"),
        tag(
            "text",
            f"Advice, {byte_count(audit.advised_bytes)}",
            x=chosen,
            y=y(flip) - 14,
            text_anchor="middle",
            class_="strong",
        ),
    ]
    chart = tag("svg", *parts, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label="FLIP against GPU memory")
    caption = (
        "The worst view's FLIP; lower is more faithful. The line is estimated from samples, and the dot is verified."
    )
    return tag("figure", chart, tag("figcaption", caption), class_="chart")
