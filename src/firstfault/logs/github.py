"""The logs behind the URL of a GitHub Actions run or job.

https://docs.github.com/en/rest/actions/workflow-jobs. A run's own archive exists only once all its jobs have
ended, so each job's log is fetched by itself.
"""

import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property, partial
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec
from msgspec.structs import replace

from firstfault import limits
from firstfault.errors import InputError, SkippedInputError
from firstfault.logs.download import Download, StatusError, fetch, logs_in, origin_of
from firstfault.logs.sources import Source, WorkflowJob
from firstfault.logs.streams import ByteStream
from firstfault.patterns import Pattern

T = TypeVar("T")

_PUBLIC = "https://github.com"
_PAGE = Pattern(
    r"/(?P<repository>[\w.-]+/[\w.-]+)/(?:actions/runs/(?P<run>\d+)(?:/attempts/(?P<attempt>\d+))?"
    r"(?:/job/(?P<job>\d+))?|runs/(?P<check>\d+))/?"
)
_NEXT_PAGE = Pattern(r'<(?P<url>[^<>]+)>\s*;\s*rel="next"')
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_MOST_PAGES = 100
_PAGE_BYTES = 32 * limits.MIB


class _Job(msgspec.Struct):
    id: int
    name: str = ""
    status: str = "completed"
    conclusion: str | None = None


class _Jobs(msgspec.Struct):
    jobs: list[_Job]


class _Api:
    """One GitHub server, with the token that is meant for it."""

    def __init__(self, server: str, address: str, variables: tuple[str, ...]) -> None:
        self.server, self.address, self._variables = server.rstrip("/"), address.rstrip("/"), variables

    @cached_property
    def _token(self) -> str:
        token = next(filter(None, map(os.environ.get, self._variables)), "")
        with suppress(OSError, subprocess.SubprocessError):
            command = ["gh", "auth", "token", "--hostname", urlsplit(self.server).netloc]
            token = token or subprocess.check_output(
                command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, text=True, timeout=10
            )
        return token.strip()

    def get(self, url: str, name: str) -> Download:
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError(name, "the GitHub token holds characters that no token has")
        try:
            return fetch(url, name, self._token and f"Bearer {self._token}", _HEADERS)
        except StatusError as error:
            error.reason += self._advice(error)
            error.args = (name, error.reason)
            raise

    def _advice(self, error: StatusError) -> str:
        if error.status == 410:
            return "; the logs have expired or were deleted"
        if error.status not in (401, 403, 404) or (self._token and "rate limit" in error.reason):
            return ""
        if self._token:
            return "; check the URL, and that the token is valid and may read this repository's Actions"
        setting = f"set {self._variables[0]} or " if self._variables else ""
        return f"; GitHub gives logs only for a token, so {setting}run `gh auth login`"

    def read(self, url: str, name: str, type: type[T]) -> tuple[T, str | None]:
        """An answer, and the address of its next page."""
        with closing(self.get(url, name)) as download:
            stream = ByteStream(download)
            try:
                answer = msgspec.json.decode(stream.peek(_PAGE_BYTES), type=type)
            except (msgspec.DecodeError, UnicodeError) as error:
                reason = stream.warnings[0] if stream.warnings else error
                raise InputError(
                    name, f"{self.address} does not answer as GitHub's API does: {reason}"
                ) from None
            following = _NEXT_PAGE.search(download.headers.get("Link", ""))
            return answer, following and urljoin(url, following["url"])

    def jobs(self, url: str, name: str) -> Iterator[_Job]:
        following: str | None = f"{url}/jobs?per_page=100"
        for _ in range(_MOST_PAGES):
            if following is None:
                return
            if not _same_origin(following, self.address):
                raise InputError(name, "the next page of its jobs is on another host, so it was not fetched")
            page, following = self.read(following, name, _Jobs)
            yield from page.jobs
        raise InputError(name, f"only the first {_MOST_PAGES} pages of its jobs were read")


def _same_origin(one: str, other: str) -> bool:
    with suppress(ValueError):
        return origin_of(one) == origin_of(other)
    return False


def _api_address(server: str) -> str:
    host = urlsplit(server).netloc
    return f"https://api.{host}" if server == _PUBLIC or host.endswith(".ghe.com") else f"{server}/api/v3"


def _apis() -> Iterator[_Api]:
    """By the variables of a workflow's runner, then by those of `gh`. A token is for one server alone."""
    usual = ("GH_TOKEN", "GITHUB_TOKEN")
    home = os.environ.get("GITHUB_SERVER_URL", "").rstrip("/") or _PUBLIC
    yield _Api(home, os.environ.get("GITHUB_API_URL") or _api_address(home), usual)
    if host := os.environ.get("GH_HOST"):
        own = usual if host.endswith(".ghe.com") else ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
        yield _Api(f"https://{host}", _api_address(f"https://{host}"), own)
    yield _Api(_PUBLIC, _api_address(_PUBLIC), ())


def open_logs(url: str) -> Iterator[Source | InputError] | None:
    """`None` if the URL is not GitHub's for a run, a job or their logs."""
    path = url.partition("?")[0]
    for api in _apis():
        if path.startswith(f"{api.address}/repos/") and path.endswith(("/logs", "/zip")):
            return logs_in(url, partial(api.get, url, url))
        if path.startswith(api.server) and (page := _PAGE.fullmatch(path.removeprefix(api.server))):
            actions = f"{api.address}/repos/{page['repository']}/actions"
            if job := page["job"] or page["check"]:
                return _one_job(api, f"{actions}/jobs/{job}", path.rstrip("/"))
            run = f"/runs/{page['run']}"
            attempt = f"/attempts/{page['attempt']}" if page["attempt"] else ""
            pages = f"{api.server}/{page['repository']}/actions{run}"
            return _run(api, actions, run + attempt, pages, path.rstrip("/"))
    return None


def _one_job(api: _Api, url: str, name: str) -> Iterator[Source | InputError]:
    try:
        job = api.read(url, name, _Job)[0]
    except StatusError:
        job = _Job(0)  # the request for its log will say what is wrong
    except InputError as error:
        yield error
        return
    yield from _log_of(api, url, name, job, name)


def _run(api: _Api, actions: str, run: str, pages: str, name: str) -> Iterator[Source | InputError]:
    jobs: dict[int, _Job] = {}
    try:
        jobs.update((job.id, job) for job in api.jobs(actions + run, name) if job.conclusion != "skipped")
    except InputError as error:
        yield error
    else:
        if not jobs:
            yield InputError(name, "no job of this run has started")
    names = Counter(job.name for job in jobs.values())
    for job in jobs.values():
        page = f"{pages}/job/{job.id}"
        own = f"{name}!{job.name}" if names[job.name] == 1 else page
        for source in _log_of(api, f"{actions}/jobs/{job.id}", page, job, own):
            yield source
            # Every other job would be refused, or wait, in the same way.
            if type(source) is InputError or (
                isinstance(source, StatusError) and source.status in (401, 403, 410, 429)
            ):
                return


def _log_of(api: _Api, url: str, page: str, job: _Job, name: str) -> Iterator[Source | InputError]:
    if job.status != "completed":
        yield SkippedInputError(name, "the job has not ended, and GitHub gives no log until it has")
        return
    for source in logs_in(page, partial(api.get, f"{url}/logs", name)):
        if isinstance(source, Source):
            yield replace(source, job=WorkflowJob(name, job.conclusion))
        elif isinstance(source, StatusError) and (source.status, job.conclusion) == (404, "cancelled"):
            yield SkippedInputError(name, "the job was cancelled before it wrote a log")
        else:
            yield source
