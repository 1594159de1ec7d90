import units


def metres_an_hour(knots):
    return units.to_si(knots, "knot") * 3600
