"""The trainer's second face, in a browser. The page only draws what these modules tell it."""
