"""Views that wait, hog or overflow, for a renderer's real processes to make."""

import os
import time


def wait(store, folder):
    (folder / str(os.getpid())).touch()
    time.sleep(600)


def hog(store, size):
    held = b"x" * size
    time.sleep(len(held))


def answer(store, size):
    return bytes(size)
