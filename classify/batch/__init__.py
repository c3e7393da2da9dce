"""Many games at once: from a source, through chunks and workers, to an Arrow table of answers."""
