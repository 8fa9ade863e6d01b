"""From a function, a table, a network or a model to an `Agent`. Start at `resolving.py`."""
