"""Long tables, which hold one strategy profile, or one match, a line."""
