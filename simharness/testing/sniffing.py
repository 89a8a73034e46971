"""Tell a scenario, even one with mistakes in it, from another tool's YAML, without loading the harness."""

import json
import re
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

_REQUIRED = {"vehicle", "steps"}
_OPTIONAL = {
    "name",
    "description",
    "seed",
    "start",
    "weather",
    "pilot",
    "sensor",
    "arena",
    "camera",
    "expect",
    "limits",
    "recovery",
}
_ABOUT_FLYING = re.compile(r"\d ?(ft|kt)\b|\b(f1|median_delay_s):|- (straight|climb|descend|orbit|takeoff|hover)\b")
_TOP_KEY = re.compile(r"""^["']?(\w[\w .-]*)["']?:(?:\s|$)""", re.MULTILINE)
_MOST_BYTES = 256 * 1024


def is_scenario(path: Path) -> bool:
    """It has both required keys and mostly ours; or one of them, no strange key, and words of flying."""
    try:
        with path.open("rb") as file:
            head = file.read(_MOST_BYTES)
    except OSError:
        return False
    text = head.decode(json.detect_encoding(head), errors="replace")
    if not any(key in text.lower() for key in _REQUIRED):
        return False
    meant = [get_close_matches(key.lower(), _REQUIRED | _OPTIONAL, n=1, cutoff=0.8) for key in _top_keys(text)]
    ours, strange = {names[0] for names in meant if names}, meant.count([])
    if ours >= _REQUIRED:
        return strange < len(ours) or bool(_ABOUT_FLYING.search(text))
    return bool(ours & _REQUIRED and not strange and _ABOUT_FLYING.search(text))


def _top_keys(text: str) -> list[str]:
    """Read off the margin, which works on broken YAML too. Only a file with none there, such as JSON, is parsed."""
    if keys := _TOP_KEY.findall(text):
        return keys
    from ruamel.yaml import YAML

    with suppress(Exception):  # whatever another tool's file holds, it must not break that project's run
        return [str(key.value) for key, _ in YAML(typ="safe", pure=True).compose(text).value]
    return []
