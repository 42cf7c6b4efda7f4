"""The parts of the main window that surround its pages."""
