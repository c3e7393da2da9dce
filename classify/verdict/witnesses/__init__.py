"""Points of the region that refute a chaotic verdict."""
