"""Discounts what happened outside the steps that failed a CI job."""

from firstfault.causes.event import Event
from firstfault.readers.shared.finding import Mark


def discount_outside_failed_steps(events: list[Event], marks: list[Mark]) -> None:
    pass
