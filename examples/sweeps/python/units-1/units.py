FACTORS = {"mile": 1609.344, "knot": 0.514444, "cup": 0.000237}


def to_si(value, unit):
    return value * FACTORS[unit]


def kelvin(celsius):
    return celsius + 273.15
