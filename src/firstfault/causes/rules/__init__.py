"""Knowledge as data: our own rules in `data/`, and users' files in the same form."""
