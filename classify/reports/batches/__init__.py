"""The answers for many games, in words and as a table for a terminal."""
