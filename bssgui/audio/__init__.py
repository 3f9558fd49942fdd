"""Sound files and devices."""
