"""The verdict: the tests that decide the sign of the volume rate. Start with `cascade`."""
