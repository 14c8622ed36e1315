"""A TOML file of per-image choices by name pattern. Later rules win over earlier ones, and over the .blend."""

import json
import tomllib
from collections.abc import Collection, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from ..base.errors import InputError
from ..base.output import folded
from ..scene.texture import Texture
from .settings import ImageChoices
from .source import Source

EXAMPLE = 'Write each rule as [[rule]], then match = "*_normal*", then choices such as role = "normal"'


class Rule(NamedTuple):
    pattern: str
    choices: dict[str, Any]

    def matches(self, texture: Texture) -> bool:
        file, pattern = PurePath(texture.file), folded(self.pattern.replace("\\", "/"))
        if "/" in pattern:
            path = folded(file.as_posix())
            return fnmatchcase(path, pattern) or fnmatchcase(path, f"*/{pattern}")
        names = [folded(name) for name in (texture.name, file.name, file.stem) if name]
        return any(name == pattern or fnmatchcase(name, pattern) for name in names)


def _rule(entry: Any, folder: Path) -> Rule:
    if not isinstance(entry, dict) or not isinstance(entry.get("match"), str):
        raise InputError(f"it has no match. {EXAMPLE}")
    choices = {key.replace("-", "_"): value for key, value in entry.items() if key != "match"}
    known = dict(ImageChoices.options())
    for key, value in choices.items():
        if key not in known:
            raise InputError(f'there is no choice "{key}". Use any of {", ".join(known)}')
        choices[key] = value.lower() if known[key].choices and isinstance(value, str) else value
        known[key].check(key, choices[key])
    if choices.get("shipped"):
        choices["shipped"] = str(folder / choices["shipped"])
    return Rule(entry["match"], choices)


def read_rules(path: Path | None) -> list[Rule]:
    if path is None:
        return []
    try:
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f'"{path}" is not UTF-8 text. Save it as UTF-8') from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f'"{path}" is not valid TOML: {error}. {EXAMPLE}') from None
    if set(content) - {"rule"} or not isinstance(content.get("rule", []), list):
        raise InputError(f'"{path}" holds something other than rules. {EXAMPLE}')
    rules = []
    for number, entry in enumerate(content.get("rule", []), 1):
        try:
            rules.append(_rule(entry, path.parent))
        except InputError as error:
            raise InputError(f'"{path}", rule {number}: {error}') from None
    return rules


def rules_as_toml(rules: list[Rule]) -> str:
    """TOML writes text, numbers and booleans as JSON does."""
    lines = []
    for rule in rules:
        pairs = {"match": rule.pattern} | rule.choices
        lines += ["[[rule]]", *(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in pairs.items())]
    return "\n".join(lines)


def idle_rules(rules: list[Rule], textures: Collection[Texture]) -> list[str]:
    """A message for each rule that matches nothing, which is mostly a typing mistake."""
    idle = (rule for rule in rules if not any(map(rule.matches, textures)))
    return [f'The rule for "{rule.pattern}" matches no image. Check its pattern' for rule in idle]


def ruled(choices: ImageChoices, texture: Texture, rules: list[Rule]) -> ImageChoices:
    for rule in rules:
        choices = replace(choices, **rule.choices) if rule.matches(texture) else choices
    return choices


def with_rules(sources: Iterable[Source], rules: list[Rule]) -> list[Source]:
    return [replace(source, choices=ruled(source.choices, source.texture, rules)) for source in sources]
