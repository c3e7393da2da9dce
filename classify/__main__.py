"""`python -m classify` is the `chaos-classify` command."""

from classify.cli.main import main

main()
