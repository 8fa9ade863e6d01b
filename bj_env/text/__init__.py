"""Reading what people type and save, and writing what is safe to show and to keep."""
