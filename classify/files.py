"""Writing a file so that it appears whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from classify.errors import OptionError

PathLike = str | os.PathLike[str]


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> Path:
    """Refuse, before any work is done, an output that cannot be written or is one of the inputs."""
    output = Path(path)
    if output.is_dir():
        raise OptionError(f"cannot write {output}: it is a folder")
    if not output.parent.is_dir():
        raise OptionError(f"cannot write {output}: there is no folder {output.parent}")
    if output.exists() and any(os.path.exists(each) and output.samefile(each) for each in inputs):
        raise OptionError(f"cannot write {output}: it is one of the inputs")
    return output


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """A hidden path, with the same suffix, that becomes `path` if the block ends well."""
    output = check_output(path).resolve()
    draft = output.with_name(f".{uuid.uuid4().hex[:12]}{Path(path).suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
