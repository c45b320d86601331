"""What the hooks do when they run. They run around every shell command, so they import next to nothing."""
