"""What each kind of file means. Its importer takes rows with `add`, and then writes them all with `store`."""
