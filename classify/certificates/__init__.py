"""Certificates: writing them, and checking them exactly."""
