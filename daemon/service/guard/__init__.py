"""Whether an agent may edit, commit or push a file."""
