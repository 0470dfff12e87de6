"""A batch of recalls: its probes, the judge of each run, and the result that a user reads."""
