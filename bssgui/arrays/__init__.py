"""Microphone geometry: shapes, presets and files."""
