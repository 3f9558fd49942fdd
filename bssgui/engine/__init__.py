"""Input, separators and outputs, in time. Knows no Qt."""
