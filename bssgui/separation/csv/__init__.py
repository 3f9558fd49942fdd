"""Extraction of one moving talker with a constant separating vector."""
