blend(colours; weight=0.5) = weight * sum(colours)
palette(colours) = blend(colours; weight=0.2, gamma=2.2)
palette([0.1, 0.4])
