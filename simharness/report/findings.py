"""A recognizer's findings as JSON, for the page and for `--json`."""

import base64
import math
from typing import Any

from recognizers.contract import Finding


def plain(finding: Finding) -> dict[str, Any]:
    """The picture becomes a PNG in a data URL."""
    return {
        "name": str(finding.name),
        "about": str(finding.about),
        "spans_s": [[round(float(time_s), 3) for time_s in span] for span in finding.spans_s],
        "figures": {str(name): float(each) if math.isfinite(each) else None for name, each in finding.figures.items()},
        "picture": None if finding.picture is None else _url(finding.picture),
        "caption": str(finding.caption),
    }


def _url(picture: Any) -> str:
    import cv2

    png = cv2.imencode(".png", picture[..., ::-1] if picture.ndim == 3 else picture)[1]
    return f"data:image/png;base64,{base64.b64encode(png.tobytes()).decode()}"
