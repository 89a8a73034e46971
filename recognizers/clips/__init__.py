"""Recognizers of whole clips: what they learn from, and the one adapter that runs them over a flight."""

from recognizers.clips.cutting import NONE, Clip, cleaned, clips_of
from recognizers.clips.sliding import ClipRecognizer, spans_of

__all__ = ["NONE", "Clip", "ClipRecognizer", "cleaned", "clips_of", "spans_of"]
