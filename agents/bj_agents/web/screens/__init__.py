"""The owner's screens, a module for each. `owner.SCREENS` lists them."""
