"""The web interface of `probgen serve`, a single page over `probgen.services`."""
