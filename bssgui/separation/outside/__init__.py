"""Methods that are somebody else's: a user's own, and the baselines that papers expect."""
