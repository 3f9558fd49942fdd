"""Play a file or a scene: separate ahead of the playhead, and go back when a cue changes."""
