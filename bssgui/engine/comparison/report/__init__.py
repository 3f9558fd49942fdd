"""What a finished comparison writes: the tables, and a page that needs no other file."""
