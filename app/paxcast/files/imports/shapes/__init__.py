"""What each kind of file means. A shape takes rows with `add`, and then writes them all with `store`."""
