"""Reads a null pointer beside an idle thread, or with `hang`, waits for the watchdog."""

import ctypes
import faulthandler
import sys
import threading


def peek(address):
    return ctypes.string_at(address)


def wait_for_reply():
    threading.Event().wait()


faulthandler.enable()
threading.Thread(target=wait_for_reply, daemon=True).start()
if sys.argv[1:] == ["hang"]:
    faulthandler.dump_traceback_later(1, exit=True)
    wait_for_reply()
peek(0)
