"""Many games at once: chunks, executors and result tables."""
