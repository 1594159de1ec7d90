def price(item):
    return {"tea": 3}[item]


def total(items):
    """
    >>> total(["tea"])
    4
    """
    try:
        return sum(map(price, items))
    except KeyError as error:
        raise LookupError("not in the catalogue") from error
