import units


def kilometres(miles):
    return units.to_si(miles, "mile") / 1000
