"""The ways in which a log reaches us. Each takes lines and a random source, and gives lines."""

import html
import json


def clock(index):
    return f"{10 + index // 3600 % 10}:{index // 60 % 60:02}:{index % 60:02}"


def iso(index):
    return f"2025-03-09T{clock(index)}.{index * 7919 % 10**7:07}Z"


def prefixed(prefix):
    return lambda lines, rng: [prefix(index) + line for index, line in enumerate(lines)]


TIMES = {
    "github": lambda i: f"{iso(i)} ",
    "jenkins": lambda i: f"[{iso(i)}] ",
    "clock": lambda i: f"{clock(i)} ",
    "ts": lambda i: f"Mar 09 {clock(i)} ",
    "journald": lambda i: f"Mar 09 {clock(i)} node7 trainer[4121]: ",
    "gh-run-view": lambda i: f"test (ubuntu, 3.12)\tRun the tests\t{iso(i)} ",
    "cri": lambda i: f"{iso(i)} stderr F ",
}
# Each gives the prefix of process `p`.
PROCESSES = {
    "torch": lambda p: f"[rank{p}]: ",
    "srun": lambda p: f"{p:2}: ",
    "mpirun": lambda p: f"[1,{p}]<stderr>:",
    "prterun": lambda p: f"[prterun-node7-4121@1,{p}]<stderr>: ",
    "compose": lambda p: f"trainer-{p}  | ",
    "kubectl": lambda p: f"[pod/trainer-{p}/main] ",
    "ray": lambda p: f"(Worker pid={4000 + p}) ",
    "unlisted": lambda p: f"<<shard:{p}>> ",
    "mpich": lambda p: f"[{p}] ",
}
LEARNT = {
    "logger": lambda i: f"2025-03-09 {clock(i)},{i * 37 % 1000:03} INFO runner.child: ",
    "elapsed": lambda i: f"(+{i * 0.37:.2f}s) ",
    "levels": lambda i: f"[{clock(i)}] [{'INFO' if i % 3 else 'WARN'}] [runner] ",
    "braces": lambda i: "{build/linux} ",
    "arrow": lambda i: f"agent-7 {1741514400 + i} => ",
}


def interleaved(tag):
    """Another process prints between the lines. Blank lines keep the numbers of the log's own."""

    def wrap(lines, rng):
        mixed, numbers = [], []
        for line in lines:
            while rng.random() < 0.35:
                mixed.append(f"{tag(5)}iteration {len(mixed)} residual {rng.random():.6f}")
            mixed.append(tag(3) + line)
            numbers.append(len(mixed))
        return mixed, numbers

    return wrap


def docker_json(lines, rng):
    records = ({"log": line + "\n", "stream": "stderr", "time": iso(i)} for i, line in enumerate(lines))
    return [json.dumps(record).replace("<", "\\u003c") for record in records]


def go_json(lines, rng):
    return [
        json.dumps({"Time": iso(i), "Action": "output", "Package": "example.com/app", "Output": line + "\n"})
        for i, line in enumerate(lines)
    ]


def coloured(lines, rng):
    cuts = [rng.randrange(len(line) + 1) for line in lines]
    return [f"\x1b[1;31m{line[:cut]}\x1b[0m{line[cut:]}" for line, cut in zip(lines, cuts, strict=True)]


PASTES = {
    "quoted": prefixed(lambda i: "> "),
    "code-block": prefixed(lambda i: "    "),
    "cat-n": prefixed(lambda i: f"{i + 1:6}\t"),
    "grep-n": prefixed(lambda i: f"{i + 1}:"),
    "no-indentation": lambda lines, rng: [line.lstrip() for line in lines],
    "html": lambda lines, rng: [html.escape(line) for line in lines],
    "trailing-space": lambda lines, rng: [line + "  " for line in lines],
    "coloured": coloured,
    "docker-json": docker_json,
    "go-json": go_json,
}

ENCODINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "no-last-line-feed": lambda text: text.removesuffix("\n").encode(),
}
