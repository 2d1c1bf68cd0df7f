"""Run the `featscreen` command as `python -m featscreen.cli`."""

from featscreen.cli import main

main()
