"""Choose a microphone array, and see that it works."""
