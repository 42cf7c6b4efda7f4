"""Expendable indexes, and finding things with them. Every hit is checked against the store."""
