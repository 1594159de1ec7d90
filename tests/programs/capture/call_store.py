"""Passes a null pointer to the library that is named on the command line."""

import ctypes
import sys


def save(library):
    library.store(None, 7)  # caller


print("saving", flush=True)
save(ctypes.CDLL(sys.argv[1]))
