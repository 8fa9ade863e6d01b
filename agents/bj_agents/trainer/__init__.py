"""Games, drills and their coach, as objects that take an answer and give the next state.

Nothing here draws or reads keys. The terminal and the browser do that.
"""
