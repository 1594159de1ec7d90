"""The ways in which a CI system ends a job by itself."""

from msgspec import Struct

from firstfault.model import Category
from firstfault.reading.finding import Standing


class Stop(Struct, frozen=True):
    type: str
    category: Category
    standing: Standing = "fault"


TIME_LIMIT = Stop("time limit", "timeout")
NO_OUTPUT = Stop("no output", "timeout")
LOG_LIMIT = Stop("log limit", "resource")
RUNNER_LOST = Stop("runner lost", "other")
CANCELLED = Stop("cancelled", "other", "follow-on")  # often because another job failed
RUNNER_FAILURE = Stop("runner failure", "other")
IMAGE_NOT_PULLED = Stop("image not pulled", "dependency")
