"""The same as `bj train`."""

from _launch import launch

if __name__ == "__main__":
    launch("train")
