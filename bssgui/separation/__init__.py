"""The separation methods, and the Separator that runs one."""
