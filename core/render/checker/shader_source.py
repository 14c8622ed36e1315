"""Shader functions for a baked filterMap, written from its contract."""

import re
from typing import Any

_HEADER = """// Made by Mipscope for a {size}x{size} {format} filterMap, contract version {version}.
// Bind the map with all {levels} levels, not as sRGB. Sampler: nearest within a level, linear between levels,
// repeat, no anisotropy, no bias. Widths are in the units of uv, from 1/{size} to {size}.
"""
# One text for all three languages, in GLSL's words.
_BODY = """
// The pixel's width, as the texture unit sees it. Call it outside of branches: it needs derivatives.
float filterMapWidth(MAP, vec2 uv) {{
    float fine = SAMPLE(uv).r * {scale};
    float coarse = SAMPLE(uv / {reach}).r * {scale};
    return CHOOSE(fine < {top}; {reach} * exp2(-coarse); exp2(-fine));
}}

// The chapter's width from derivatives, to compare with.
float derivativeWidth(vec2 uv) {{
    vec2 reach = max(abs(dFdx(uv)), abs(dFdy(uv)));
    return max(reach.x, reach.y);
}}

// A checker with squares of side 1, averaged over a box of this width: 0 on even squares, 1 on odd ones.
float filteredChecker(vec2 uv, float width) {{
    float side = max(width, 0.0005);
    vec2 center = fract(uv * 0.5);
    vec2 low = abs(fract(center - side * 0.25) - 0.5);
    vec2 high = abs(fract(center + side * 0.25) - 0.5);
    vec2 even = (low - high) * 2.0 / side;
    return clamp(0.5 - 0.5 * even.x * even.y, 0.0, 1.0);
}}
"""
_TERNARY = r"CHOOSE\((.*); (.*); (.*)\);", r"\1 ? \2 : \3;"
_TRANSLATIONS = {
    "glsl": [("MAP", "sampler2D filterMap"), (r"SAMPLE\(", "texture(filterMap, "), _TERNARY],
    "hlsl": [
        ("MAP", "Texture2D filterMap, SamplerState filterSampler"),
        (r"SAMPLE\(", "filterMap.Sample(filterSampler, "),
        _TERNARY,
        ("vec2", "float2"),
        ("fract", "frac"),
        ("dFd", "dd"),
    ],
    "wgsl": [
        (r"(?m)^float (\w+\(.*\)) \{", r"fn \1 -> f32 {"),
        (r"(?m)^    (?:float|vec2) (\w+) =", r"    let \1 ="),
        (r"vec2 uv", "uv: vec2<f32>"),
        (r"float width", "width: f32"),
        ("MAP", "filterMap: texture_2d<f32>, filterSampler: sampler"),
        (r"SAMPLE\(", "textureSample(filterMap, filterSampler, "),
        (_TERNARY[0], r"select(\3, \2, \1);"),
        ("dFd", "dpd"),
    ],
}
LANGUAGES = tuple(_TRANSLATIONS)


def shader_source(contract: dict[str, Any], language: str) -> str:
    fallback = contract["fallback"]
    source = _BODY.format(scale=contract["decode_scale"], reach=float(fallback["scale"]), top=fallback["below"])
    for pattern, replacement in _TRANSLATIONS[language]:
        source = re.sub(pattern, replacement, source)
    return _HEADER.format(**contract) + source


def cost_of(source: str, function: str) -> tuple[int, int]:
    """Count a GLSL function's operators and calls, and its texture lookups."""
    body = source.partition(f"float {function}(")[2].partition("{")[2].partition("}")[0]
    lookups = body.count("texture(")
    return len(re.findall(r" [-+*/<?] |\w\(", body)) - lookups, lookups
