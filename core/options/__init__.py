"""The options of each stage. A job's settings are made of them."""
