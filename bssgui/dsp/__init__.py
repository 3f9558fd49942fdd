"""Signal processing on plain arrays: transforms, beampatterns, directions."""
