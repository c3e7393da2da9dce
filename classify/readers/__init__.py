"""Readers for game files, and adapters for other libraries' games."""
