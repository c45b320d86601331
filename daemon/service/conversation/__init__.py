"""What the hooks of an agent program ask: as a conversation starts and ends, and around its tools."""
