"""Find the talkers, and give each one an output. All of this is the project's own."""
