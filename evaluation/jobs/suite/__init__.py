"""`compare --suite`: saved cases, replayed as a regression test."""
