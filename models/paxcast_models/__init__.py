"""Paxcast's methods. Arrays and frames go in and come out: no database, HTTP, files or clock."""
