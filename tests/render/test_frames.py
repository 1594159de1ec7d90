import pytest
from hypothesis import given
from hypothesis import strategies as st
from render.samples import frame

from firstfault.frames.folding import Run, fold, index_of
from firstfault.frames.shorten import short_function, short_path, short_types


@pytest.mark.parametrize(
    ("path", "short"),
    [
        ("/home/ci/.julia/packages/Tides/Ab3dE/src/fit/gauss.jl", "Tides/src/fit/gauss.jl"),
        ("/opt/venv/lib/python3.12/site-packages/torch/nn/modules/linear.py", "torch/nn/modules/linear.py"),
        ("/usr/lib/python3.11/json/decoder.py", "json/decoder.py"),
        ("C:\\Users\\ci\\app\\node_modules\\left\\index.js", "left/index.js"),
        ("/root/.cargo/registry/src/index-6f17/serde-1.0.1/src/de.rs", "serde-1.0.1/src/de.rs"),
        ("/var/lib/ci/app/build/../src/wire/row.cpp", "src/wire/row.cpp"),
        ("../../src/row.cpp", "src/row.cpp"),
        ("/app/a.py", "/app/a.py"),
        ("<stdin>", "<stdin>"),
        ("/srv/app/main.py", "/srv/app/main.py"),
    ],
)
def test_short_path(path, short):
    assert short_path(path) == short


@pytest.mark.parametrize(
    ("function", "short"),
    [
        ("ns::get(int)", "ns::get(int)"),
        ("void ns::Box<std::vector<int, std::allocator<int> > >::get(int) const", "ns::Box::get"),
        ("solve(::Problem{Float64, Vector{Float64}}, ::Tsit5; tolerance::Float64)", "solve"),
        ("(::Chain{Tuple{Dense{Matrix{Float32}}, Dense{Float32}}})(::Int64)", "(::Chain{Tuple{…}})(::Int64)"),
        ("one::two::three::four::five::six::method(int)", "…hree::four::five::six::method"),
    ],
)
def test_short_function(function, short):
    assert short_function(function, 30) == short


def test_types_lose_their_deepest_parameters_first():
    text = "no match for Map<Key<long, long>, List<Pair<char, char>>> if a < b -> {x: 1234}"
    assert short_types(text, 200) == text
    assert short_types(text, 72) == "no match for Map<Key<long, long>, List<Pair<…>>> if a < b -> {x: 1234}"
    assert short_types(text, 10) == "no match for Map<…> if a < b -> {x: 1234}"
    string = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
    assert short_types(f"got {string}", 30) == "got std::string"


def test_machinery_and_recursion_are_folded():
    frames = [frame("raise", role="signal"), frame("abort", role="stdlib")]
    frames += [frame("even"), frame("odd")] * 50 + [frame("main"), frame("_start", role="runtime")]
    assert fold(frames, 2) == [
        Run("machinery", 0, 2),
        Run("shown", 2, 3),
        Run("shown", 3, 4),
        Run("recursion", 4, 102, 2),
        Run("shown", 102, 103),
        Run("machinery", 103, 104),
    ]


def test_the_users_frames_are_kept_before_a_librarys():
    frames = [frame(f"library{index}", role="library") for index in range(9)] + [frame("step"), frame("main")]
    assert [run.start for run in fold(frames, 9, 4) if run.kind == "shown"] == [0, 1, 9, 10]


def test_a_culprit_is_found_with_a_place_added_or_only_a_place():
    frames = [frame("inner"), frame("outer", "/app/test/a.jl", 7)]
    assert index_of(frame("inner", "a.h", 3), frames) == 0
    assert index_of(frame(None, "test/a.jl", 7), frames) == 1
    assert index_of(frame("other", "/app/test/a.jl", 7), frames) is None


FRAMES = st.builds(frame, st.sampled_from("ab"), role=st.sampled_from(["user", "library", "runtime"]))


@given(st.lists(FRAMES, min_size=1, max_size=40), st.integers(0, 39), st.integers(1, 6))
def test_runs_cover_every_frame_once_and_show_the_culprit(frames, culprit, limit):
    culprit %= len(frames)
    runs = fold(frames, culprit, limit)
    assert [index for run in runs for index in range(run.start, run.end)] == list(range(len(frames)))
    assert Run("shown", culprit, culprit + 1) in runs
    assert sum(run.kind == "shown" for run in runs) <= limit
