"""The merge queue that `land` and the loop share. It runs in the caller's process, with the caller's credentials."""
