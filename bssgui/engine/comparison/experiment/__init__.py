"""Variants over many takes or rooms: what to run, running it, and what the results add up to."""
