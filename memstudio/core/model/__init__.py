"""Pure data and rules: no files, no SQL, no Qt."""
