"""The daemon as a process: its start, its socket, and the way from a request to its use case."""
