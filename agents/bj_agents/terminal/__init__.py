"""The table in a terminal: its screen, keyboard, coach and games."""
