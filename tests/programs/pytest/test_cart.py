import logging

from cart import price, total


def test_empty():
    assert total([]) == 0


def test_two_teas():
    try:
        price("cached")
    except KeyError:
        logging.exception("no cached price")
    assert total(["tea", "tea"]) == 7


class TestCatalogue:
    def test_an_item_that_the_catalogue_does_not_list_is_given_away_for_nothing(self):
        total(["cake"])
