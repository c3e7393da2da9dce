"""Games, their numbers and their decompositions."""
