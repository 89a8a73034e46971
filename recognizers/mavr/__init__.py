"""MAVR-Net, which names a small vehicle's action from three views of a video. See docs/mavr.md."""

from recognizers.mavr.recognizer import Mavr

__all__ = ["Mavr"]
