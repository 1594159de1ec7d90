import units


def millilitres(cups):
    return units.to_si(cups, "cup") * 1e6
