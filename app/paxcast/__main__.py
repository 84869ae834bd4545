"""`python -m paxcast`."""

from paxcast.entry.cli import main

main()
