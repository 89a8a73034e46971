"""Puts the text, the data, the scripts and plotly into one file."""

import json
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from string import Template

from simharness.report.content import Report
from simharness.report.limit_tables import limits_section
from simharness.report.markup import escaped
from simharness.report.payload import flight_payloads, page_payload
from simharness.report.score_tables import scores_section
from simharness.report.verdict import verdict_section

# In this order: each uses those before it.
_REPLAY = ("common.js", "aircraft.js", "scene.js", "path.js", "timeline.js", "tables.js", "video.js", "replay.js")


def write_report(path: Path, report: Report) -> None:
    """Write the page, replacing any file at `path`."""
    flights = "".join(data_block("flight-data", flight) for flight in flight_payloads(report.flights, path.parent))
    page = Template(_asset("page.html")).substitute(
        title=escaped(report.title),
        verdict=verdict_section(report),
        limits=limits_section(report.flights),
        scores=scores_section(report.scores) if report.scores else "",
        data=data_block("page-data", page_payload(report)) + flights,
        script=replay_script() + _asset("report.js"),
        **replay_parts(),
    )
    before, after = page.encode("utf-8", errors="replace").split(b"<!-- plotly -->")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines((before, b"<script>", plotly_script(), b"</script>", after))


def replay_parts() -> dict[str, str]:
    """The style and the markup that `replay_script` works on, for any page that replays a flight."""
    return {"style": _asset("style.css"), "replay": _asset("replay.html"), "tables": _asset("tables.html")}


def replay_script() -> str:
    return "\n".join(map(_asset, _REPLAY))


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath("assets", name).read_text(encoding="utf-8")


def plotly_script() -> bytes:
    """Found without importing plotly, which takes longer than the whole report."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("The report needs plotly: pip install plotly", name="plotly")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()


def data_block(kind: str, data: object) -> str:
    """JSON that the browser leaves unparsed until it is wanted, and in which no text can end the element."""
    text = json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}">{text}</script>\n'
