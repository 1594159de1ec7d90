import unittest

import sailing


class TestSailing(unittest.TestCase):
    def test_metres_an_hour(self):
        self.assertAlmostEqual(sailing.metres_an_hour(1), 1852, places=1)
