"""The kernel as Python objects: `Table`, its views and events, and the agents that act on them.

Users import these from `bj_env.table`.
"""
