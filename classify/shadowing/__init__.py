"""The search for stable points and horseshoes. Only the checker decides what is proven."""
