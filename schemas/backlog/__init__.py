"""Issues of other trackers, and plans, as gaps."""
