"""A study of game space, as tables, figures and a report."""
