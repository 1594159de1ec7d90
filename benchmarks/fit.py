"""Fits the weights of the evidence for a cause: python benchmarks/fit.py CORPUS [--write]

The model is a softmax over each log's candidates and the answer "none of them". It learns from the open
parts of the corpus and of `unknown-tools`, and from the tests' logs, each also with the reader that knows
its cause taken away. A weight is drawn towards the value that was `set` for it, and keeps that value's
sign. The figures printed are from ten folds, with whole projects left out.
"""

import argparse
import io
import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy
from accuracy import answer, dispatcher_without, knowing_reader, read, rules
from labelled import OWN_SET, Case, load

from firstfault.causes.assemble import Context, runs_of
from firstfault.judge.pipeline import weigh
from firstfault.judge.weights import PATH, built_in_weights
from firstfault.logs.sources import sources_in

TESTS = Path(__file__).parent.parent / "tests"
FOLDS = 10
STEPS = 200
PULL = 1  # towards the set weights
WRONG_LABELS = 0.03  # the belief below which a label is more likely wrong than the weights are
WORTH = {
    "CI logs": 2,
    OWN_SET.name: 2,
    "examples": 3,
    "written": 1.5,
    "examples, no reader": 0.2,
    "other logs, no reader": 0.2,
}
NAMES = [*built_in_weights().cause, "none"]
ENTRIES = built_in_weights().cause | built_in_weights().thresholds
SET = numpy.array([ENTRIES[name].set for name in NAMES])


class Lesson(NamedTuple):
    kind: str
    project: str
    evidence: numpy.ndarray  # a row for each candidate, and a last one for none
    is_right: numpy.ndarray


def lesson(kind, project, readings, ranges):
    context = Context(rules=rules())
    case = weigh(runs_of(readings, context, []), context.rules, context.weights)
    if case.outcome != "failed" or not case.ranked:
        return None
    ranked = sorted(case.ranked, key=lambda each: each.candidate.line)
    evidence = numpy.zeros((len(ranked) + 1, len(NAMES)))
    evidence[-1, -1] = 1
    for row, each in enumerate(ranked):
        for piece in each.evidence:
            evidence[row, NAMES.index(piece.name)] = piece.degree
    is_right = [any(first <= each.candidate.stated_at <= last for first, last in ranges) for each in ranked]
    return Lesson(kind, project, evidence, numpy.array([*is_right, not any(is_right)]))


def example_cases():
    for golden in sorted(TESTS.glob("examples/*/*.golden")):
        text = golden.read_text("utf-8")
        if first := re.match(r"failed, causes \[(\d+)", text):
            if found := re.search(rf"^{first[1]}\. root, line (\d+)", text, re.MULTILINE):
                path, line = str(golden.with_suffix(".log")), int(found[1])
                yield Case(
                    "examples", golden.stem, path, golden.parent.name, False, True, [[line, line]], None
                )


def lessons(cases):
    for case in cases:
        readings, kind = read(case), "examples" if case.set == "examples" else case.kind
        yield lesson(kind, case.project, readings, case.root_lines)
        if format := knowing_reader(case, answer(readings)):
            # Without its reader, any line of a report will do.
            spans = [f.span for reading in readings for f in reading.findings if case.is_root(f.line)]
            yield lesson(f"{kind}, no reader", case.project, read(case, format), [*case.root_lines, *spans])
    sys.path.append(str(TESTS))
    from written_logs import WRITTEN_LOGS

    for number, (log, line) in enumerate(WRITTEN_LOGS):
        readings = map(dispatcher_without(None).read, sources_in(io.BytesIO(log), "written"))
        yield lesson("written", f"written {number}", list(readings), [[line, line]])


def fit(lessons):
    """Adam on the log of the belief in the right lines. A project of n logs counts as the root of n."""
    sizes = Counter((each.kind, each.project) for each in lessons)
    worth = numpy.array(
        [WORTH.get(each.kind, 1) * sizes[each.kind, each.project] ** -0.5 for each in lessons]
    )
    evidence = numpy.concatenate([each.evidence for each in lessons])
    is_right = numpy.concatenate([each.is_right for each in lessons])
    owner = numpy.repeat(numpy.arange(len(lessons)), [len(each.is_right) for each in lessons])
    weights, mean, square = SET.copy(), 0, 0
    for step in range(1, STEPS + 1):
        odds = numpy.exp(evidence @ weights)
        belief = odds / numpy.bincount(owner, odds)[owner]
        wanted = odds * is_right / numpy.bincount(owner, odds * is_right)[owner]
        right = numpy.bincount(owner, belief * is_right)
        trust = worth * right / (right + WRONG_LABELS)
        slope = evidence.T @ ((belief - wanted) * trust[owner]) + 2 * PULL * (weights - SET)
        mean, square = 0.9 * mean + 0.1 * slope, 0.99 * square + 0.01 * slope**2
        weights -= 0.1 * (1 - step / STEPS) * mean / (numpy.sqrt(square / (1 - 0.99**step)) + 1e-9)
        weights[weights * SET < 0] = 0
    return weights


def is_solved(lesson, weights):
    return lesson.is_right[numpy.argmax(lesson.evidence[:-1] @ weights)]


def print_folds(lessons):
    projects = sorted({each.project for each in lessons})
    counts = Counter()
    for fold in range(FOLDS):
        left_out = set(projects[fold::FOLDS])
        weights = fit([each for each in lessons if each.project not in left_out])
        for each in (each for each in lessons if each.project in left_out):
            counts[each.kind, "logs"] += 1
            counts[each.kind, "set"] += is_solved(each, SET)
            counts[each.kind, "fitted"] += is_solved(each, weights)
            counts[each.kind, "possible"] += not each.is_right[-1]
    for kind in sorted({kind for kind, _ in counts}):
        shares = (
            f"{way} {counts[kind, way] / counts[kind, 'logs']:.1%}" for way in ("set", "fitted", "possible")
        )
        print(f"{kind}: {counts[kind, 'logs']} logs; root with weights {', '.join(shares)}")


def write(weights):
    head, title, tail = Path(PATH).read_text("utf-8").partition("[thresholds]")
    for name, weight in zip(NAMES, weights, strict=True):
        tail = re.sub(rf"(?m)^({name} = {{ weight = )[-\d.]+", rf"\g<1>{round(weight, 1) + 0:g}", tail)
    Path(PATH).write_text(head + title + tail, "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", nargs="+")
    parser.add_argument("--write", action="store_true", help="put the weights into judge/data/weights.toml")
    options = parser.parse_args()
    cases = [case for case in load([*options.corpus, OWN_SET]) if case.root_lines and not case.is_aside]
    found = list(filter(None, lessons([*cases, *example_cases()])))
    print_folds(found)
    if options.write:
        write(fit(found))


if __name__ == "__main__":
    main()
