"""SGD, GD and ERM, and their fast paths."""
