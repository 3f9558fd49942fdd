"""The beampattern panel."""
