"""Operations: each reads a view and returns an `Edit`, and none writes."""
