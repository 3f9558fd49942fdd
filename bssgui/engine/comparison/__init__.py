"""Several variants on the same audio: run side by side, scored, heard and reported."""
