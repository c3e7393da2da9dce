"""What a verdict is worth: for which regions, for how long, and under what noise."""
