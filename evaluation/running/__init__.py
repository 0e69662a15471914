"""The one loop, the one budget, the sinks, and Ray."""
