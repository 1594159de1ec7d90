import unittest

import recipes


class TestRecipes(unittest.TestCase):
    def test_millilitres(self):
        self.assertAlmostEqual(recipes.millilitres(2), 474, places=1)
