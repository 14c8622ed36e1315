"""The viewport's two shaders, in the GLSL that Blender translates for OpenGL, Vulkan and Metal."""

from functools import cache
from typing import Any

import gpu
import numpy as np

from ...core.base.arrays import Array
from ...core.present import gpu_scene, paint
from ...core.texture.sampling import state
from ...core.texture.sampling.models import TIE

ROW_TEXELS = 1024  # the width of textures that hold plain lists
LIVE_OVERLAYS = "fit", "lod", "mip-level", "footprint", "anisotropy", "density"


def _rgb(packed: int) -> str:
    return f"vec3({packed & 255}.0, {packed >> 8 & 255}.0, {packed >> 16 & 255}.0) / 255.0"


_PICTURE_PARAMETERS = "struct Parameters { vec4 corners; vec4 clip; vec4 style; vec4 probe; };"
_PICTURE_VERTEX = """
void main() {
  place = corner;
  gl_Position = vec4(mix(parameters.corners.xy, parameters.corners.zw, corner), 0.0, 1.0);
}"""
_PICTURE_FRAGMENT = """
#define OPACITY parameters.style.x
#define IS_PACKED (parameters.style.y > 0.5)
#define HAS_GRID (parameters.style.z > 0.5)
#define DIMS_LATER_QUADS (parameters.style.w > 0.5)

vec4 fetch_linear(vec2 at, ivec2 size) {
  ivec2 texel = clamp(ivec2(at), ivec2(0), size - 1);
  vec4 value = texelFetch(picture, ivec2(texel.x, IS_PACKED ? texel.y : size.y - 1 - texel.y), 0);
  if (IS_PACKED) {
    int bits = int(value.r + 16777216.0);
    value = value.r < 0.0 ? vec4(vec3(bits & 255, (bits >> 8) & 255, bits >> 16) / 255.0, 1.0) : vec4(0.0);
  }
  vec3 high = pow((value.rgb + 0.055) / 1.055, vec3(2.4));
  return vec4(mix(value.rgb / 12.92, high, step(0.04045, value.rgb)) * value.a, value.a);
}

void main() {
  ivec2 size = textureSize(picture, 0);
  vec2 at = vec2(place.x, 1.0 - place.y) * vec2(size);
  vec2 reach = fwidth(at);
  if (place.x < parameters.clip.x || place.x >= parameters.clip.y) discard;
  /* A picture with more pixels than the window is averaged, or we would add aliasing of our own. */
  int taps = clamp(int(ceil(reach.x - 0.01)), 1, 4);
  vec4 total = vec4(0.0);
  for (int i = 0; i < taps * taps; i++) {
    total += fetch_linear(at + reach * ((vec2(i % taps, i / taps) + 0.5) / float(taps) - 0.5), size);
  }
  total /= float(taps * taps);
  vec2 quad = floor(at / 2.0), probed = floor(parameters.probe.xy / 2.0);
  bool is_later = quad.y > probed.y || (quad.y == probed.y && quad.x > probed.x);
  if (DIMS_LATER_QUADS && is_later) total.rgb *= 0.08;
  vec2 inside = at - quad * 2.0;
  if (HAS_GRID && reach.x < 0.15 && (inside.x < reach.x || inside.y < reach.y)) {
    total.rgb = mix(total.rgb, vec3(0.1) * total.a, 0.3);
  }
  color = total * OPACITY;
}"""

# Members are whole vectors, which every backend lays out alike. `LiveScene.draw` fills them in this order.
_LIVE_PARAMETERS = (
    "struct Parameters { mat4 to_clip; vec4 filtering; vec4 model; vec4 levels; vec4 scale; vec4 light; };"
)
_LIVE_NAMES = """
#define FILTER int(parameters.filtering.x)
#define MAX_RATIO parameters.filtering.y
#define BIAS parameters.filtering.z
#define ELLIPSE_AXES (parameters.model.x > 0.5)
#define WHOLE_RATIO (parameters.model.y > 0.5)
#define MIN_LEVEL parameters.levels.x
#define MAX_LEVEL parameters.levels.y
#define OVERLAY int(parameters.levels.z)
#define METERS_PER_UNIT parameters.levels.w
#define RAMP_SCALE parameters.scale.x
#define RAMP_OFFSET parameters.scale.y
#define RAMP_IS_LOG (parameters.scale.z > 0.5)
#define PIXELS_PER_SCREEN_PIXEL parameters.scale.w
"""
_ENTRY = f"#define ENTRY(list, index) texelFetch(list, ivec2((index) % {ROW_TEXELS}, (index) / {ROW_TEXELS}), 0)\n"
_LIVE_VERTEX = (
    _ENTRY
    + """
void main() {
  int first = 3 * (int(extras.z) + gl_InstanceID);
  vec4 x = ENTRY(matrices, first), y = ENTRY(matrices, first + 1), z = ENTRY(matrices, first + 2);
  world = vec3(dot(x, vec4(position, 1.0)), dot(y, vec4(position, 1.0)), dot(z, vec4(position, 1.0)));
  uv = extras.xy;
  facts = vec2(extras.w, dot(cross(x.xyz, y.xyz), z.xyz));
  gl_Position = parameters.to_clip * vec4(world, 1.0);
}"""
)
# `measure` follows core/texture/sampling/footprint.py. `image` and `material` are a row of gpu_scene's table.
_LIVE_FRAGMENT = (
    _ENTRY
    + _LIVE_NAMES
    + f"""
float measure(vec2 dx, vec2 dy, float last_level, bool closest, float world_area) {{
  int mode = closest ? {state.NEAREST} : FILTER;
  float area = abs(dx.x * dy.y - dx.y * dy.x);
  float major = max(length(dx), length(dy)), minor = min(length(dx), length(dy));
  if (ELLIPSE_AXES) {{
    vec2 squares = dx * dx + dy * dy;
    float gap = length(vec2(squares.x - squares.y, 2.0 * (dx.x * dx.y + dy.x * dy.y)));
    major = sqrt(0.5 * (squares.x + squares.y + gap));
    minor = area / major;
  }}
  float ratio = closest ? 1.0 : min(major / minor, MAX_RATIO);
  if (WHOLE_RATIO) ratio = ceil(ratio - {TIE});
  float lod = log2(major / ratio) + BIAS;
  float level = mode >= {state.NEAREST_MIP} ? min(clamp(lod, MIN_LEVEL, MAX_LEVEL), last_level) : 0.0;
  if (OVERLAY == {LIVE_OVERLAYS.index("mip-level")}) return mode == {state.NEAREST_MIP} ? ceil(level - 0.5) : level;
  if (OVERLAY == {LIVE_OVERLAYS.index("footprint")}) return major;
  if (OVERLAY == {LIVE_OVERLAYS.index("anisotropy")}) return major / minor;
  if (OVERLAY == {LIVE_OVERLAYS.index("density")}) return sqrt(area / world_area) / METERS_PER_UNIT;
  return lod;
}}

void main() {{
  vec4 image = ENTRY(table, 2 * int(facts.x)), material = ENTRY(table, 2 * int(facts.x) + 1);
  vec2 dx = dFdx(uv) * image.xy * PIXELS_PER_SCREEN_PIXEL, dy = dFdy(uv) * image.xy * PIXELS_PER_SCREEN_PIXEL;
  vec3 normal = cross(dFdx(world), dFdy(world)) * PIXELS_PER_SCREEN_PIXEL * PIXELS_PER_SCREEN_PIXEL;
  if (material.x > 0.5 && gl_FrontFacing == (facts.y < 0.0)) discard;
  ivec2 spot = ivec2(fract(uv) * {gpu_scene.MASK_SIDE - 0.01}) + ivec2(0, int(material.y) * {gpu_scene.MASK_SIDE});
  if (material.y > -0.5 && texelFetch(masks, spot, 0).r < 0.5) discard;
  bool is_dark = (int(gl_FragCoord.x - gl_FragCoord.y + 16384.0) & {paint.STRIPE_PIXELS}) != 0;
  vec3 shown = is_dark ? {_rgb(paint.HATCH_DARK)} : {_rgb(paint.HATCH_LIGHT)};
  if (int(image.w) == {gpu_scene.UNTEXTURED}) shown = {_rgb(paint.UNTEXTURED)};
  if (int(image.w) == {gpu_scene.MEASURED} && dx.x * dy.y != dx.y * dy.x) {{
    float value = measure(dx, dy, image.z, material.z > 0.5, length(normal));
    float along = (RAMP_IS_LOG ? log2(value) : value) * RAMP_SCALE + RAMP_OFFSET;
    shown = texelFetch(ramp, ivec2(int(clamp(along, 0.0, 1.0) * {paint.RAMP_STEPS - 1}.0 + 0.5), 0), 0).rgb;
  }}
  float facing = abs(dot(normal, parameters.light.xyz)) / max(length(normal), 1e-30);
  color = vec4(shown * mix({paint.DIMMEST}, 1.0, min(facing * {paint.LIGHT_GAIN}, 1.0)), 1.0);
}}"""
)


def _create(name: str, parameters: str, inputs: Any, varyings: Any, samplers: Any, vertex: str, fragment: str) -> Any:
    info, between = gpu.types.GPUShaderCreateInfo(), gpu.types.GPUStageInterfaceInfo(f"mipscope_{name}")
    info.typedef_source(parameters)
    info.uniform_buf(0, "Parameters", "parameters")
    for slot, (kind, attribute) in enumerate(inputs):
        info.vertex_in(slot, kind, attribute)
    for interpolation, kind, varying in varyings:
        getattr(between, interpolation)(kind, varying)
    for slot, sampler in enumerate(samplers):
        info.sampler(slot, "FLOAT_2D", sampler)
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "color")
    info.vertex_source(vertex)
    info.fragment_source(fragment)
    return gpu.shader.create_from_info(info)


@cache
def picture_shader() -> Any:
    inputs, varyings = [("VEC2", "corner")], [("smooth", "VEC2", "place")]
    return _create("picture", _PICTURE_PARAMETERS, inputs, varyings, ["picture"], _PICTURE_VERTEX, _PICTURE_FRAGMENT)


@cache
def live_shader() -> Any:
    inputs = [("VEC3", "position"), ("VEC4", "extras")]
    varyings = [("smooth", "VEC3", "world"), ("smooth", "VEC2", "uv"), ("flat", "VEC2", "facts")]
    samplers = ["matrices", "table", "masks", "ramp"]
    return _create("live", _LIVE_PARAMETERS, inputs, varyings, samplers, _LIVE_VERTEX, _LIVE_FRAGMENT)


def float_texture(values: Array) -> Any:
    """Upload (H, W) or (H, W, 4) values; Blender takes nothing but floats."""
    flat = np.ascontiguousarray(values, np.float32).ravel()
    data = gpu.types.Buffer("FLOAT", flat.size, flat)
    return gpu.types.GPUTexture(values.shape[1::-1], format="R32F" if values.ndim == 2 else "RGBA32F", data=data)


def list_texture(entries: Array) -> Any:
    """Upload (n, 4) entries for the shader's ENTRY."""
    return float_texture(np.resize(entries, (len(entries) // ROW_TEXELS + 1, ROW_TEXELS, 4)))


def bind_parameters(shader: Any, *values: Any) -> Any:
    """Returns the buffer, which must outlive the draw."""
    buffer = gpu.types.GPUUniformBuf(np.concatenate(values, axis=None, dtype=np.float32).tobytes())
    shader.uniform_block("parameters", buffer)
    return buffer
