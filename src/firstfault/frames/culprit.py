"""Picks the frame that a maintainer would open first."""

from msgspec.structs import replace

from firstfault.frames.names import base_name
from firstfault.model import Frame
from firstfault.readers.shared.finding import Finding


def choose_culprit(finding: Finding) -> tuple[Frame | None, str]:
    """The culprit, and why it is. The frames must have their roles."""
    place = finding.place
    if finding.blame == "nobody":
        return None, "the stack shows only where the failure was noticed"
    if finding.blame == "place":
        return place, "the tool reports this place" if place else "the tool reports no place"
    for stack in finding.stacks:
        frames = stack.frames
        ours = [index for index, frame in enumerate(frames) if frame.role in ("user", "library")]
        if not ours:
            continue
        index = ours[0]
        passed = ", ".join(dict.fromkeys(str(frame.role) for frame in frames[:index]))
        why = (
            f"frame {index} is the innermost outside {passed} code" if index else "it is the innermost frame"
        )
        if finding.blame == "caller" and frames[index].role == "library":
            index = next((other for other in ours if frames[other].role == "user"), index)
            if index != ours[0]:
                why = f"frame {index} is the user's innermost; the library above it only rejected the call"
        return _with_place(frames[index], place if index == 0 else None), why
    if place:
        return place, "the tool reports this place, and no frame is better"
    return None, "no frame is the user's or a library's" if finding.stacks else "the log has no stack for it"


def _with_place(frame: Frame, place: Frame | None) -> Frame:
    """A tool may name the file and line of a frame that has only a function."""
    if place and place.file and not frame.line:
        if not frame.file or base_name(frame.file) == base_name(place.file):
            return replace(frame, file=place.file, line=place.line)
    return frame
