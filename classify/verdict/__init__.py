"""The tests that decide the sign of the volume rate, and the cascade that orders them."""
