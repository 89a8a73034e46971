"""A maneuver library: a picture from above and one from the side of each clip, in a folder for each class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from recognizers.vocabulary import GROUPS
from simharness.datasets.dataset import Dataset
from simharness.exports import clips, flights
from simharness.exports.placing import safe_names
from simharness.jobs.importing.names import PARTS


class Painter(clips.Cutter):
    def cut(
        self, piece: tuple[Dataset, Mapping[str, str], Mapping[str, str | None]]
    ) -> tuple[list[dict[str, Any]], Counter[str]]:
        """A row for each pair, and how many segments were left out for each reason."""
        import cv2

        from recognizers.clips import cleaned, clips_of
        from recognizers.clips.cutting import class_of
        from recognizers.dualview.library import PAPERS_CLASSES, is_drawable
        from recognizers.dualview.views import Lens
        from recognizers.learning import LabelledFlight

        dataset, stems, parts = piece
        rows: list[dict[str, Any]] = []
        left_out: Counter[str] = Counter()
        # An orbit's turns are no turns, even where only turns are wanted.
        rivals = [*self.classes, *PAPERS_CLASSES]
        for flight, _ in flights.read(dataset):
            part, seen = parts[flight.name], flight.observations or flight.telemetry
            track = cleaned(seen, flight.kind) if seen else {}
            labelled = LabelledFlight(flight.name, track, flight.truth or [], flight.kind)
            cut = [clip for clip in clips_of(labelled, rivals) if clip.label in self.classes]
            wanted = sum(class_of(label.label, self.classes) is not None for label in labelled.labels)
            left_out["within_another_maneuver"] += wanted - len(cut)
            if flight.truth is None:
                left_out["proposed"] += sum(class_of(each.label, self.classes) is not None for each in flight.labels)
            for number, clip in enumerate(cut):
                if part is None or not track or not is_drawable(samples := clip.of(track)):
                    left_out["outside_the_split" if part is None else "too_few_positions_or_a_gap"] += 1
                    continue
                folder = Path(part, self.classes[clip.label])
                (self.folder / folder).mkdir(parents=True, exist_ok=True)
                top, side = (folder / f"{stems[flight.name]}_{number:03}_{view}.png" for view in ("top", "side"))
                for file, picture in zip((top, side), Lens().pictures(samples), strict=True):
                    # OpenCV cannot open every path on Windows.
                    (self.folder / file).write_bytes(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())
                rows.append(
                    {"file_name": top.as_posix(), "side_file_name": side.as_posix(), "label": clip.label}
                    | ({"split": part} if part else {})
                    | {"flight": flight.name, "flight_start_s": clip.start_s, "flight_end_s": clip.end_s}
                    | {name: getattr(flight.setting, name) for name in ("vehicle", "backend", "sensor")}
                )
        return rows, +left_out


def class_folders(dataset: Dataset, chosen: Sequence[str]) -> dict[str, str]:
    """By class: for those that are chosen, as for clips or by a group's name; or for the paper's and the user's own."""
    from recognizers.dualview.library import usual_classes

    groups, others = [name for name in chosen if name in GROUPS], [name for name in chosen if name not in GROUPS]
    labels = clips.class_folders(dataset, others) if others or not chosen else {}
    classes = [*groups, *labels] if chosen else usual_classes(labels)
    folders = safe_names(classes, taken=PARTS)
    return {name: folders[name] for name in classes}
