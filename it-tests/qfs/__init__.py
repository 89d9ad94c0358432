"""QFS: its golden chunks, the relay between stand-ins, and a live cluster if there is one."""
