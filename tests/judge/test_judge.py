"""Whether a run failed, which line leads, how sure that is, and what else is offered."""

import pytest
from written_logs import MPI_ABORT, PAGES, TRACEBACK, WRITTEN_LOGS, failed_step

from firstfault import analyze
from firstfault.judge.cause import LINE, REPORT
from firstfault.judge.harm import HARM
from firstfault.judge.outcome import OUTCOME
from firstfault.judge.traits import definitions, traits_of
from firstfault.judge.weights import built_in_weights

WORK = [f"step {step} loss 0.{step}" for step in range(40)]
FORMS = [(trait.name, form.example) for trait in definitions() for form in trait.forms]


def read(*lines, **options):
    return analyze("".join(f"{line}\n" for line in lines).encode(), **options)


def step(command, *output):
    return (f"##[group]Run {command}", command, "shell: /usr/bin/bash -e {0}", "##[endgroup]", *output)


def reasons(subject, about):
    return [reason.text for reason in subject.reasons if reason.about == about]


@pytest.mark.parametrize(("name", "example"), FORMS)
def test_each_form_has_an_example_with_its_trait(name, example):
    assert name in traits_of(example)


def test_a_trait_is_ruled_out_only_by_earlier_ones():
    earlier = set()
    for trait in definitions():
        assert set(trait.unless) <= earlier, trait.name
        earlier.add(trait.name)


def test_evidence_and_weights_have_the_same_names():
    weights = built_in_weights()
    assert HARM.functions.keys() == weights.harm.keys()
    assert OUTCOME.functions.keys() == weights.outcome.keys()
    assert REPORT.functions.keys() | LINE.functions.keys() == weights.cause.keys()


@pytest.mark.parametrize(
    ("ending", "line"),
    [
        (["FATAL: rank 3 failed to allocate"], 1),
        (["ERROR: the mesh has no cells"], 1),
        (["*** Fatal error ***", "the kiln is too cold", "", "See the manual for more."], 2),
        (["the mesh is inverted, cannot continue"], 1),
        (["the lock file is out of date", "+ exit 1"], 1),
        (["tide: no such gauge: Cuxhaven", "Exiting because a job execution failed."], 1),
        (["MeshError: cell 4 has no volume", "Shutting down the pool"], 1),
        (["FAIL adds_tax", "  expected 119 but got 118", "3 passed, 1 failed"], 1),
        (["submit.sh: line 5: QUEUE: unbound variable"], 1),
        (["=" * 30, " Error in routine mix_rho (1):", " negative charge", "=" * 30, " stopping ..."], 2),
    ],
)
def test_any_tool_can_say_that_it_failed(ending, line):
    assert [root.line for root in read(*WORK, *ending).roots] == [len(WORK) + line]


@pytest.mark.parametrize("after", ["Skipping cleanup because the job died", "(base) kim@login2:~/feed$"])
def test_a_line_after_an_uncaught_traceback_does_not_undo_it(after):
    assert [root.type for root in read(*TRACEBACK, after).roots] == ["KeyError"]


@pytest.mark.parametrize("ending", ["Training complete.", "Normal termination of the solver"])
def test_closing_words_of_success_are_a_pass(ending):
    assert read("ERROR: could not reach the dashboard", *WORK, ending).outcome == "passed"


@pytest.mark.parametrize(
    "built",
    ["#9 writing image sha256:4f2a9c done", "Successfully built 4f2a9c01be77"],
    ids=["BuildKit", "old"],
)
def test_a_built_image_has_passed_whatever_its_steps_printed(built):
    lines = ("#1 [internal] load build definition", "#5 [2/3] RUN ./fetch || true")
    inside = [f"#5 0.41{index} {line}" for index, line in enumerate(TRACEBACK)]
    report = read(*lines, *inside, "#5 DONE 0.5s", built)
    assert (report.outcome, [failure.role for failure in report.failures]) == ("passed", ["recovered"])
    assert read(*lines, *inside, "#5 DONE 0.5s", built, "ERROR: the push was denied").roots[0].line == 8


def test_a_run_that_was_cut_off_after_some_passing_tests_has_not_passed():
    tests = (
        "   Testing Tides",
        " Installed Gauges ─ v0.4.1",
        "Test Summary: | Pass  Total",
        "levels        |    6      6",
    )
    assert read(*tests).outcome == "unknown"
    assert read(*tests, "   Testing Tides tests passed").outcome == "passed"


@pytest.mark.parametrize(
    ("last", "outcome"),
    [("fatal: the repository is owned by someone else", "failed"), ("Wrote cv.pdf", "passed")],
)
def test_an_action_can_fail_without_a_mark(last, outcome):
    action = ("##[group]Run shop/render@v2", "with:", "  file: cv.tex", "##[endgroup]", "Working on cv.tex")
    report = read(*action, last, "Post job cleanup.", "git version 2.40.0", "Cleaning up orphan processes")
    assert (report.outcome, [root.line for root in report.roots]) == (outcome, [6] * (outcome == "failed"))


def test_the_only_error_is_offered_when_the_outcome_is_unknown():
    caught = (TRACEBACK[0], '  File "feed.py", line 9, in load', TRACEBACK[2])
    report = read(*caught, "kept the old prices")
    assert (report.outcome, report.causes) == ("unknown", [])
    assert [(each.line, each.title) for each in report.alternatives] == [(3, "KeyError: 'eur'")]
    assert read(*WORK).alternatives == []


def test_outside_any_step_too_an_installer_s_error_can_be_got_over():
    report = read("E: Unable to locate package libtide", *PAGES * 170, "ERROR: column exists")
    assert [root.message for root in report.roots] == ["ERROR: column exists"]


def test_the_words_after_a_paste_are_not_the_run_s():
    caught = (TRACEBACK[0], '  File "feed.py", line 9, in load', TRACEBACK[2])
    assert [root.line for root in read("I get this:", "```", *caught, "```", "Any ideas?").roots] == [5]


def test_an_early_error_that_work_followed_is_only_an_alternative():
    report = analyze(
        failed_step(["E: Unable to locate package libtide", *PAGES * 170, "ERROR: column exists"])
    )
    assert [root.message for root in report.roots] == ["ERROR: column exists"]
    assert [each.line for each in report.alternatives] == [2]


def test_a_close_rival_makes_a_guess_and_is_named():
    report = analyze(
        failed_step(["could not read prices.csv", *["a word"] * 5, "the index is invalid", "Bye"])
    )
    [root], rival = report.roots, report.alternatives[0].line
    assert {root.line, rival} == {2, 8}
    assert root.guess and f"line {rival} " in reasons(root, "guess")[0]


def test_a_verdict_with_no_cause_is_a_guess_that_says_so():
    [root] = read(*WORK, "Job finished with exit code 3").roots
    assert root.guess and root.generic
    assert reasons(root, "guess") == ["the log says that something failed, but not why"]


@pytest.mark.parametrize(("log", "line"), WRITTEN_LOGS, ids=range(len(WRITTEN_LOGS)))
def test_words_and_place_choose_the_one_cause(log, line):
    assert analyze(log).roots[0].line == line


def test_a_tool_s_own_words_win_over_its_abort_and_take_its_stack():
    [failure] = read(
        "kiln: error: the door is open",
        "",
        "Program received signal SIGABRT, Aborted.",
        "#0  0x00007ffff7aa9e2c in raise () from /lib/x86_64-linux-gnu/libc.so.6",
        "#1  0x0000555555555301 in fire (heat=3) at kiln.cpp:9",
    ).failures
    assert (failure.line, failure.culprit.function) == (1, "fire")


@pytest.mark.parametrize(
    "later",
    [
        "RuntimeError: The engine failed to start. See the root cause above.",
        "RuntimeError: a worker said: the vocabulary has no end token",
    ],
)
def test_one_event_is_one_cause(later):
    first = (*TRACEBACK[:2], "ValueError: the vocabulary has no end token")
    report = read(*first, TRACEBACK[0], '  File "serve.py", line 8, in <module>', later)
    assert [(failure.line, failure.of) for failure in report.failures] == [(3, None), (6, 1)]


def test_what_is_new_against_a_baseline_leads(tmp_path):
    usual = ["FAIL optional_fonts", "  expected 3 but got 2", "error: cannot upload the coverage"]
    (tmp_path / "good.log").write_text("\n".join(usual))
    log = failed_step([*usual[:2], "the index has a cycle", usual[2]])
    assert analyze(log).roots[0].line != 4
    assert analyze(log, baseline=tmp_path / "good.log").roots[0].line == 4


def test_each_failed_step_has_its_own_cause():
    ending = "##[error]Process completed with exit code 1."
    report = read(*step("./migrate", "error: no table", ending), *step("./pack", "error: no logo", ending))
    assert [root.message for root in report.roots] == ["error: no table", "error: no logo"]


def test_explain_lists_the_very_evidence_that_was_summed():
    report = analyze(failed_step(["Compiling a page", "pack: error: cannot open logo.svg"]))
    weights = built_in_weights().cause
    pieces = dict(reversed(text.partition(":")[0].split()) for text in reasons(report.roots[0], "evidence"))
    assert {"error", "gives-a-reason"} <= set(pieces)
    assert all(float(weight) == weights[name].weight for name, weight in pieces.items())
    assert reasons(report, "outcome")[0].startswith("+100.0 failed-status")


@pytest.mark.parametrize(
    ("lines", "stored"),
    [
        (
            ["ERROR on proc 4: Bond atoms 9 12 missing on proc 4 at step 40 (../ntopo_bond_all.cpp:59)"],
            "v1||ERROR on proc N: Bond atoms N missing on proc N at step N (ntopo_bond_all.cpp)|",
        ),
        (
            ["%" * 70, "     Error in routine mix_rho (1):", "     negative charge", "%" * 70],
            "v1||Error in routine mix_rho (N): negative charge|",
        ),
    ],
)
def test_a_fingerprint_stored_before_a_reader_knew_the_tool_still_matches(lines, stored, tmp_path):
    (tmp_path / "known.toml").write_text(f'[[known]]\nfingerprint = "{stored}"\nnote = "seen"')
    [root] = read(*lines, *MPI_ABORT, rules=[tmp_path / "known.toml"]).roots
    assert root.format != "generic" and root.known.note == "seen"


def test_a_fault_that_work_and_another_fault_followed_is_never_sure():
    probe = "probe.c:1:10: fatal error: aio.h: No such file or directory"
    assert not read(probe, *TRACEBACK).roots[0].guess
    assert read(probe, *PAGES, *TRACEBACK).roots[0].guess


@pytest.mark.parametrize("epilogue", ["Job finished at noon", "   Exit Status:        1"])
def test_a_batch_script_s_last_words_are_no_sign_that_a_program_went_on(epilogue):
    in_a_function = (TRACEBACK[0], '  File "feed.py", line 9, in load', TRACEBACK[2])
    assert [root.type for root in read(*in_a_function, epilogue).roots] == ["KeyError"]


def test_the_error_before_what_seems_to_start_another_run_is_offered():
    opening = ("Loaded module: python/3.11", "Loaded module: cuda/12.4")
    report = read(*opening, *TRACEBACK, *opening)
    assert (report.outcome, [each.line for each in report.alternatives]) == ("unknown", [5])


def test_dpkg_goes_on_with_other_packages_after_the_one_that_fails():
    error = ("dpkg: error processing package tide (--configure):", " installed tide script returned 1")
    later = [f"Setting up lib{number} (1.0) ..." for number in range(30)]
    report = analyze(failed_step([*error, *later, "E: Sub-process /usr/bin/dpkg returned an error code (1)"]))
    assert [(root.line, root.guess) for root in report.roots] == [(2, False)]


def test_the_reports_of_many_victims_cast_no_doubt_on_their_cause():
    def traceback(rank):
        error = (
            TRACEBACK[2] if rank == 300 else "RuntimeError: [gloo/tcp/pair.cc:534] Connection closed by peer"
        )
        return [f"[rank{rank}]: {line}" for line in (TRACEBACK[0], '  File "t.py", line 3, in f', error)]

    report = read(*(line for rank in range(600) for line in traceback(rank)))
    assert [(root.process, root.guess) for root in report.roots] == [("rank 300", False)]


def test_a_hang_with_no_place_has_a_generic_fingerprint():
    (root,) = read(
        "firstfault: time limit: still running after 1s, and blocked",
        "firstfault: the command was stopped at a limit",
        "  stacks for time limit: still running after 1s, and blocked",
        "  thread 7 of process 7 (cat), blocked:",
        "    #0 __libc_open64 at sysdeps/unix/sysv/linux/open64.c:41 from /usr/lib/libc.so.6",
    ).roots
    assert (len(root.stacks), root.generic) == (1, True)


def test_a_rank_with_only_empty_files_is_the_one_that_is_missing(tmp_path):
    waited = (
        TRACEBACK[0],
        '  File "/src/train.py", line 5, in step',
        '  File "/venv/site-packages/torch/distributed/distributed_c10d.py", line 3252, in all_reduce',
        "RuntimeError: [gloo/transport/tcp/unbound_buffer.cc:78] Timed out waiting 9000ms for recv operation",
    )
    for rank in range(3):
        (folder := tmp_path / "job_k3" / "attempt_0" / str(rank)).mkdir(parents=True)
        (folder / "stderr.log").write_text("".join(f"{line}\n" for line in waited if rank < 2))
    (root,) = analyze(tmp_path).roots
    assert (root.hang.kind, root.process) == ("missing", "rank 2")


OVERFLOW = "mesh.c:4:9: runtime error: signed integer overflow: 2147483647 + 1 cannot be represented"
NO_MESH = "kiln: fatal error: cannot open mesh.h5: No such file or directory"
IN_A_BUILD = ("#5 [2/3] RUN ./fetch || true", *(f"#5 0.4 {line}" for line in TRACEBACK), "#5 DONE 0.5s")


@pytest.mark.parametrize(
    ("lines", "first", "is_guess"),
    [
        (["#5 [2/2] RUN ./mesh", f"#5 0.4 {OVERFLOW}", "#9 writing image sha256:4f2a9c done"], 2, False),
        (
            [
                *IN_A_BUILD,
                "#6 [3/3] RUN ./check",
                "#6 0.1 the index has a cycle",
                '#6 ERROR: process "./check" failed',
            ],
            7,
            True,
        ),
        ([*TRACEBACK, *["a word"] * 300, NO_MESH], 304, True),
        (
            [
                "loading failed:",
                TRACEBACK[0],
                '  File "a.py", line 9, in load',
                "KeyError: 3",
                "Giving up.",
                "Bye",
            ],
            4,
            False,
        ),
    ],
    ids=["checker", "other-command", "long-before-the-end", "gives-up"],
)
def test_evidence_that_few_logs_need(lines, first, is_guess):
    root = read(*lines).roots[0]
    assert (root.line, root.guess) == (first, is_guess)
