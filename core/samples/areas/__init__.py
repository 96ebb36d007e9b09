"""The area to be mapped, and random pixels that stand for it."""
