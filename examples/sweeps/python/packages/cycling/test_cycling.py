import unittest

import cycling


class TestCycling(unittest.TestCase):
    def test_kilometres(self):
        self.assertAlmostEqual(cycling.kilometres(10), 16.1, places=1)
