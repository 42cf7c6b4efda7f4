"""The parts that pages are built from. All text handed to them is shown as plain text."""
