"""Whether work is on the target, told from the content of the target."""
