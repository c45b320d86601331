"""The files of the state folder: configuration, keys, bodies and what only this machine knows."""
