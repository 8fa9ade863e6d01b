"""The same as `bj play`."""

from _launch import launch

if __name__ == "__main__":
    launch("play")
