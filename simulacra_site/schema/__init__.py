"""Creating and updating the tables."""
