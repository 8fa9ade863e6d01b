"""The formats in which games and trained players are stored."""
