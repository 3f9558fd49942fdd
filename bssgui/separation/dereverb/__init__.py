"""Take late reverberation out of the microphones' signals, in front of any method."""
