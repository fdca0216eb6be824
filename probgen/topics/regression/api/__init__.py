"""The regression helpers that `probgen.authoring` exports, under their public names."""
