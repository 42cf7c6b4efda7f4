"""Everything about one entity, and the dialogs that change it. One inspector serves every page."""
