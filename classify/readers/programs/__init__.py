"""The file formats of other game theory programs."""
