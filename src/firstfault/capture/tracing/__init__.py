"""Follows a process tree with ptrace, to meet a dying process while its stack is still there."""
