"""The order in which the methods are tried, and the code that runs them."""
