"""Everything that the front ends share. Internal: the public names are those of `memstudio`."""
