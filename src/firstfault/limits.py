"""Every limit on what is read and kept. `docs/limits.md` states them for users."""

import os

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

LINE_BYTES = 256 * KIB  # a longer line keeps its start and its end
HEAD_BYTES = 64 * KIB  # the sample from which encoding and wrapping are learnt
DOCUMENT_BYTES = 256 * MIB  # JUnit XML, a notebook or other JSON, which is read whole
WRAPPED_BYTES = 16 * MIB  # hard-wrapped text, likewise
TAIL_BYTES = 256 * KIB  # read in full even after a flood
LOOK_BACK_BYTES = 512 * KIB
LOOK_AHEAD_BYTES = 256 * MIB
REPORT_LINES = 25_000  # that one reader may pull for one report
FOREIGN_LINES = 5_000  # of other processes, between two lines of one report ...
TURNS = 10  # ... and so many more for each process that is printing
SORTED_LINES = 20_000_000  # told apart by their process, in one log

FRAMES = 5_000  # in one stack
STACKS = 256  # in one failure
MESSAGE_CHARACTERS = 8_000
NAME_CHARACTERS = 4_000
READ_IN_FULL = 3_000  # calls of one reader, before the copies of a report are only counted
CALLS_PER_READER = 50_000
LINES_PULLED = 1_000_000  # by all readers, from one log
FINDINGS_PER_READER = 25_000  # that differ from each other
FAILED_CASES = 2_000  # read from one JUnit report
FAILURES = 1_000  # listed in one report
REPEATS = 100  # listed for one root

DOWNLOAD_SECONDS = 600  # for one URL
SILENT_SECONDS = 30  # that a server may send nothing

ARCHIVE_DEPTH = 4
ARCHIVE_MEMBERS = 100_000
UNPACKED_FLOOR_BYTES = 1 * GIB  # any input may unpack to this much ...
UNPACKED_RATIO = 250  # ... or to this many times its own size


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
