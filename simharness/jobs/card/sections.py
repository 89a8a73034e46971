"""What the card says."""

from collections.abc import Iterator

from recognizers.vocabulary import LABELS, TIERS, UNSCORED, tier_of
from simharness.datasets.splits import PARTS, file_of, names_in, read_split
from simharness.jobs import logged
from simharness.jobs.card.census import Census
from simharness.jobs.card.coverage import spread_figure
from simharness.jobs.card.gallery import gallery
from simharness.jobs.card.sheet import masthead, meter, note, row, section
from simharness.recording import layout
from simharness.recording.reading import Recording
from simharness.recording.tables import PROPOSED
from simharness.report.markup import Html, chip, counted, duration, number, spoken, table, tag, tile
from simharness.report.palette import colour_of

_SIMULATORS = {"synthetic": "a simple model of the vehicle", "jsbsim": "JSBSim", "xplane": "X-Plane or its stand-in"}
_IMPORTED = "import"
_ORIGINS = {
    "flown": "computed from the true state of the flight",
    "person": "given or accepted by a person",
    PROPOSED: "only proposed by a recognizer, and counted as unscored",
}


def sections(title: str, recording: Recording, census: Census) -> list[Html]:
    patterns_first = sorted(census.examples, key=lambda label: (tier_of(label) != "pattern", _order(label)))
    settings = (spread_figure(name, each, "flight") for name, each in census.settings.items() if each.total)
    return [
        _masthead(title, recording, census),
        _classes(census),
        gallery(recording, {label: census.examples[label] for label in patterns_first}),
        section("settings", "Flights", tag("div", *settings, class_="spreads"), *_failures(census)),
        census.coverage.section(),
        _splits(recording, census),
        _making(recording),
    ]


def _order(label: str) -> tuple[bool, int, str]:
    return label == UNSCORED, LABELS.index(label) if label in LABELS else len(LABELS), label


def _masthead(title: str, recording: Recording, census: Census) -> Html:
    descriptions = dict.fromkeys(each.get("description") for each in recording.manifest.get("scenarios") or ())
    sentences = [tag("p", f"{text.rstrip('.')}.", class_="lead") for text in descriptions if text]
    sentences.append(tag("p", tag("b", " ".join(_provenance(census))), class_="lead", id="provenance"))
    if not recording.complete:
        sentences.append(tag("p", "The recording is incomplete. Only finished flights are counted.", class_="trouble"))
    segments = sum(count.segments for (_, label), count in census.classes.items() if label != UNSCORED)
    classes = len(census.examples)
    tiles = [
        tile("Flights", f"{census.flights:,}", duration(census.duration_s)),
        tile("Segments", f"{segments:,}", f"of {classes} {'class' if classes == 1 else 'classes'}"),
        tile("Unscored", number(census.unscored_share, "{:.1%}"), "of the time"),
        tile("Failed flights", f"{census.failed_flights:,}", counted(census.failed_steps.total(), "failed step")),
    ]
    software = recording.manifest.get("software") or {}
    facts = {
        "Seed": str(recording.manifest.get("seed", "")) if recording.manifest.get("scenarios") else "",
        "Software": ", ".join(f"{name} {version}" for name, version in software.items()),
    }
    return masthead(title, "Dataset", sentences, tiles, facts)


def _provenance(census: Census) -> Iterator[str]:
    for backend, count in sorted(census.settings["backend"].counts.items()):
        flights = counted(count, "flight") + (" was" if count == 1 else " were")
        if backend in _SIMULATORS:
            yield f"{flights} simulated, with {_SIMULATORS[backend]}."
        elif backend == "crazyflie":
            yield f"{flights} flown by a Crazyflie or its stand-in."
        elif backend == _IMPORTED:
            yield f"{flights} imported as video, with no telemetry."
        elif backend == logged.BACKEND:
            yield f"{flights} imported from flight logs, whose cleaned samples stand in for the true state."
        else:
            yield f"{flights} recorded from '{backend}'."
    if census.rendered:
        yield f"{counted(census.rendered, 'video')} {'is' if census.rendered == 1 else 'are'} rendered, not filmed."
    if (filmed := census.filmed - census.settings["backend"].counts[_IMPORTED]) > 0:
        yield f"{counted(filmed, 'video')} came from a camera, a screen or a file."


def _classes(census: Census) -> Html:
    tables = []
    for tier in sorted(TIERS, key=lambda tier: tier != "pattern"):
        labels = sorted((label for own, label in census.classes if own == tier), key=_order)
        counts = {label: census.classes[tier, label] for label in labels}
        rows = [
            row(
                chip(label),
                f"{count.segments:,}",
                duration(count.seconds),
                duration(count.seconds / count.segments),
                number(count.seconds / census.duration_s if census.duration_s else None, "{:.1%}"),
                meter(count.seconds / (max(each.seconds for each in counts.values()) or 1), colour_of(label)),
            )
            for label, count in counts.items()
        ]
        if rows:
            tables.append(table((tier.capitalize(), "Segments", "Time", "Mean", "Share", ""), rows))
    if not tables:
        return section("classes", "Classes", tag("p", "These flights have no labels."))
    origins = "; ".join(f"{count:,} {_ORIGINS.get(origin, origin)}" for origin, count in sorted(census.origins.items()))
    return section(
        "classes",
        "Classes",
        tag("div", tables[0], tag("div", *tables[1:]), class_="columns") if len(tables) > 1 else tables[0],
        tag("p", f"Labels by origin: {origins or 'none'}.", id="origins"),
        note("Shares are of all flight time. Scores and training leave the unscored spans out."),
    )


def _failures(census: Census) -> Iterator[Html]:
    if not census.failed_flights and not census.failed_steps:
        yield note("No flight failed" + (f", and none of {counted(census.steps, 'step')}." if census.steps else "."))
    if failures := census.flight_failures:
        first = f"; the first {len(failures)}" if len(failures) < census.failed_flights else ""
        yield tag("h3", "Failed flights", tag("small", f"{census.failed_flights:,} of {census.flights:,}{first}"))
        rows = [row(each.flight, outcome, each.reason) for outcome, each in failures]
        yield table(("Flight", "Outcome", "Reason"), rows, "words")
    if census.failed_steps:
        yield tag("h3", "Failed steps", tag("small", f"{census.failed_steps.total():,} of {census.steps:,}"))
        rows = [
            row(spoken(name), outcome.replace("_", " "), f"{count:,}", *census.step_failures[name, outcome])
            for (name, outcome), count in census.failed_steps.most_common()
        ]
        yield table(("Step", "Outcome", "Count", "First in", "Its reason"), rows, "words")


def _splits(recording: Recording, census: Census) -> Html:
    rows = []
    for name in names_in(recording.folder):
        split = read_split(file_of(recording.folder, name))
        sizes = [len(split.parts[part]) for part in PARTS]
        rows.append(row(name, split.by, *(f"{size:,} ({size / max(census.flights, 1):.0%})" for size in sizes)))
    if not rows:
        return section("splits", "Splits", tag("p", "None was stored when this card was written."))
    return section("splits", "Splits", table(("Split", "By", *(f"Flights in {part}" for part in PARTS)), rows, "words"))


def _making(recording: Recording) -> Html:
    parts = []
    if command := recording.manifest.get("command"):
        parts.append(tag("pre", tag("code", command, id="command")))
    if recording.manifest.get("scenarios"):
        lacking = "" if command else "No command was stored. "
        parts.append(note(f"{lacking}{layout.MANIFEST} holds the seed, and each scenario in full as it was flown."))
    return section("making", "To make it again", *parts) if parts else Html()
