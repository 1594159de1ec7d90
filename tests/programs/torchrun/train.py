"""Sums a tensor over the ranks, and fails on request: train.py MODE RANK."""

import ctypes
import os
import signal
import sys

import torch
import torch.distributed as dist


def load_batch(mode):
    if mode == "raise":
        raise KeyError("labels")
    if mode == "segv":
        ctypes.string_at(0)
    if mode == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    if mode == "hangup":
        os.kill(os.getppid(), signal.SIGHUP)
        signal.pause()


dist.init_process_group("gloo")
for step in range(1, 5):
    if step == 4 and dist.get_rank() == int(sys.argv[2]):
        load_batch(sys.argv[1])
    dist.all_reduce(torch.ones(1))
    if dist.get_rank() == 0:
        print(f"step {step}/4", flush=True)
dist.destroy_process_group()
