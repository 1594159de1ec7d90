import unittest


def slug(title):
    return title.lower().replace(" ", "-")


class SlugTest(unittest.TestCase):
    def test_plain(self):
        self.assertEqual(slug("Tea"), "tea")

    def test_spaces(self):
        """Runs of spaces collapse."""
        self.assertEqual(slug("a  b"), "a-b")

    def test_none(self):
        slug(None)

    @unittest.skip("not yet")
    def test_accents(self):
        pass
