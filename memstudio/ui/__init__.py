"""The window. Importing this package does not load Qt, so that `display` can check for it first."""
