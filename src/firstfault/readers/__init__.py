"""Lines to findings: one module per format, in folders by family."""
