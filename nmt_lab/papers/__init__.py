"""What concerns one publication: its claims, its tables and its scores."""
