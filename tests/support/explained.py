"""An explanation taken apart, so that tests can ask what stands under a label."""

from collections import defaultdict

from classify import explain


def explained(answer, full=False):
    """Each label's text, in order, with the first line under `title` and everything under `all`."""
    text = explain(answer, full=full)
    title, *lines = text.splitlines()
    found, label = defaultdict(str, title=title), None
    for before, line in zip([title, *lines], lines, strict=False):
        starts_details = not before and len(found) > 1
        if line and not starts_details:
            label = line[:12].strip() or label
            found[label] = f"{found[label]} {line[12:]}".strip()
    found["all"] = " ".join(text.split())
    return found
