"""Limits and tolerances per maneuver: their files, and checking a flight against them, live or with hindsight."""
