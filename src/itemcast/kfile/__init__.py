"""k files, which record a test: writing them, reading them, and listing what has changed since."""
