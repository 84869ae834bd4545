"""What plugs the features in: the command line, the HTTP application, the console, and the registers."""
