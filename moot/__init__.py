"""The application: settings, wiring and the command line. The only place where concrete classes meet."""
