"""Runs the checker from a copy of this folder, whatever the copy is called."""

import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path

# The parent folder stays off the import path, so no file beside the copy can replace a module.
loader = SourceFileLoader("checker", str(Path(__file__).with_name("__init__.py")))
spec = spec_from_loader("checker", loader)
assert spec is not None
checker = sys.modules["checker"] = module_from_spec(spec)
loader.exec_module(checker)
sys.exit(checker.main(sys.argv[1:]))
