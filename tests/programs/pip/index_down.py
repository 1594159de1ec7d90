"""Runs a pip command against an index that refuses connections: a port that is held but not listened on."""

import socket
import subprocess
import sys

with socket.socket() as held:
    held.bind(("127.0.0.1", 0))
    subprocess.call([*sys.argv[1:], "--index-url", f"http://127.0.0.1:{held.getsockname()[1]}/simple"])
