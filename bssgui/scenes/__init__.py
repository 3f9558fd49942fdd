"""The virtual room."""
