import units


def absolute(celsius):
    return units.kelvin(celsius)
