"""Online independent vector analysis: one output per talker."""
