"""How the envs encode what a player sees, and how to read an encoding back."""
