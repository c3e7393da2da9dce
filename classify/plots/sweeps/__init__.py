"""Pictures of the table that `sweep` returns."""
