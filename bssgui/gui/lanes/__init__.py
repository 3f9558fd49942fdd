"""A lane for the mixture and for each output: name, controls, meter and spectrogram."""
