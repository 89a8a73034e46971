"""Turn existing flight logs or videos into a recording."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from simharness.jobs.importing.logs import LogImport, import_logs
from simharness.jobs.importing.videos import Import, import_videos
from simharness.jobs.log_files import files_under, in_a_known_format, may_be_log
from simharness.logs.video import is_video

__all__ = ["Import", "LogImport", "are_videos", "import_logs", "import_videos"]


def are_videos(sources: Sequence[Path]) -> bool:
    """Whether they hold videos, and no more logs than that."""
    seen: set[Path] = set()
    paths = [path for source in sources for path in files_under(source, seen)]
    videos = sum(map(is_video, paths))
    logs = (path for path in paths if may_be_log(path) and in_a_known_format(path))
    return videos > 0 and next(islice(logs, videos, None), None) is None
