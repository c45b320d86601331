"""Reading the chain's events into the index, and writing to the chain."""
