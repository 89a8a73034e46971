"""JUnit XML, in which CI servers take the results of tests."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias
from xml.etree import ElementTree

from simharness.errors import InputError, RigError

Outcome: TypeAlias = Literal["passed", "failure", "error", "skipped"]

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_JUNIT_OR_EMPTY = re.compile(rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<testsuite|\Z)")


@dataclass(frozen=True)
class Case:
    name: str
    classname: str
    seconds: float
    outcome: Outcome
    message: str = ""
    details: str = ""


def require_junit_path(path: str | Path) -> None:
    """Call before the work. Earlier results may be replaced, but no other file."""
    path = Path(path)
    try:
        if path.is_dir():
            raise InputError(f"--junit takes a file, and {path} is a folder.")
        if path.is_file():
            with path.open("rb") as file:
                if not _JUNIT_OR_EMPTY.match(file.read(1024)):
                    raise InputError(f"{path} exists and is not JUnit XML. Give --junit another file.")
        elif not (nearest := next(folder for folder in path.absolute().parents if folder.exists())).is_dir():
            raise InputError(f"{path} cannot be written, since {nearest} is not a folder.")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def write_junit(path: str | Path, suite_name: str, cases: Sequence[Case]) -> None:
    require_junit_path(path)
    counts = Counter(case.outcome for case in cases)
    totals = {
        "tests": len(cases),
        "failures": counts["failure"],
        "errors": counts["error"],
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = ElementTree.Element("testsuites", {key: str(total) for key, total in totals.items()})
    suite = _add(root, "testsuite", name=suite_name, skipped=counts["skipped"], **totals)
    for case in cases:
        element = _add(suite, "testcase", name=case.name, classname=case.classname, time=f"{case.seconds:.3f}")
        if case.outcome != "passed":
            _add(element, case.outcome, message=case.message).text = _legal(case.details)
        elif case.details:
            _add(element, "system-out").text = _legal(case.details)
    ElementTree.indent(root)
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise RigError(f"{path} cannot be written: {error.strerror}.") from error


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    return ElementTree.SubElement(parent, tag, {key: _legal(str(value)) for key, value in attributes.items()})


def _legal(text: str) -> str:
    """XML cannot hold these characters even escaped, and one of them would spoil the whole file."""
    return _NOT_IN_XML.sub(lambda found: ascii(found[0])[1:-1], text)
