"""The ways to settle the sign of C. `cascade/table.py` puts them in order."""
