"""The players that come with bj-env, but for the one at the keyboard."""
