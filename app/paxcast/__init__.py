"""The Paxcast service: storage, jobs, HTTP, the command line and the console."""
