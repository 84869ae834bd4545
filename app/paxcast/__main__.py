"""`python -m paxcast`."""

from paxcast.cli import main

main()
