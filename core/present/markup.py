"""HTML from Python. Whatever is not markup already is escaped on its way into an element."""

import base64
import io
from html import escape
from typing import Any

from PIL import Image

VOID_ELEMENTS = "img", "meta", "input"


class Markup(str):
    """Text that is HTML already."""


def tag(name: str, /, *content: object, **attributes: object) -> Markup:
    """In an attribute's name, a last underscore is dropped and the others become hyphens."""
    pairs = (f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    opening = name + "".join(pairs)
    inner = "".join(each if isinstance(each, Markup) else escape(str(each)) for each in content)
    return Markup(f"<{opening}>" if name in VOID_ELEMENTS else f"<{opening}>{inner}</{name}>")


def embedded(image: Image.Image, alt: str, is_exact: bool = True, **attributes: Any) -> Markup:
    """An image within the page. Those that are compared must be exact, or the codec's errors would hide ours."""
    file = io.BytesIO()
    image.save(file, "WEBP", lossless=is_exact, quality=0 if is_exact else 85, method=0)
    return tag("img", src=f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}", alt=alt, **attributes)
