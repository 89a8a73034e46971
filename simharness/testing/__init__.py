"""Test a recognizer with pytest and Hypothesis.

pytest imports this package in every project that has simharness installed, so it imports nothing itself.
"""
