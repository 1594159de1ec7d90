"""`rates.py CASE` fails in the way that CASE names. It runs on Python 2.7 too."""

import json
import logging
import sys
import threading


def parse(text):
    return json.loads(text)


def lookup(table, zone):
    return table[zone]


def key():
    lookup({"north": 4}, "south")


def cause():
    try:
        parse("{north: 4}")
    except ValueError as error:
        problem = RuntimeError("the rate table is unreadable")
        problem.__cause__ = error
        raise problem


def handled():
    try:
        lookup({}, "cached")
    except KeyError:
        open("/home/ci/apps/rates/table.json")


def restated():
    try:
        int("4,50")
    except ValueError as error:
        raise RuntimeError("bad rate: %s" % error)


def notes():
    error = ValueError("two rates are invalid:\nnorth is negative")
    error.add_note("Check table.json.")
    raise error


def recursion():
    return 1 + recursion()


def attempt(function):
    try:
        function()
    except Exception as error:
        return error


def group():
    inner = ExceptionGroup("imports", [attempt(cause)])
    raise ExceptionGroup("checks", [attempt(key), inner])


def pool():
    import multiprocessing

    multiprocessing.Pool(1).map(parse, ["{north: 4}"])


def futures():
    from concurrent.futures import ProcessPoolExecutor

    ProcessPoolExecutor(1).submit(lookup, {}, "south").result()


def thread():
    worker = threading.Thread(target=key)
    worker.start()
    worker.join()


def logged():
    try:
        key()
    except KeyError:
        logging.exception("no rate for this zone, using the default")
    print("priced 12 parcels")


class Spool:
    def __del__(self):
        self.file.close()


def ignored():
    Spool()
    logging.error("%d parcels", "twelve")
    print("priced 12 parcels")


def usage():
    import argparse

    parser = argparse.ArgumentParser()
    parser.add_argument("case")
    parser.add_argument("--weight", type=int)
    parser.parse_args()


def click():
    import click

    click.command()(click.option("--weight", type=int)(lambda weight: None))(sys.argv[2:])


def loguru():
    from loguru import logger

    logger.catch(onerror=lambda error: sys.exit(1))(key)()


def rich():
    from rich.traceback import install

    install(width=60, show_locals=sys.argv[2] == "locals")
    globals()[sys.argv[3]]()


if __name__ == "__main__":
    globals()[sys.argv[1]]()
