"""Separate a microphone array as it is captured, and record it."""
