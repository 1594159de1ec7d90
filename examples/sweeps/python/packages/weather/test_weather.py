import unittest

import weather


class TestWeather(unittest.TestCase):
    def test_absolute(self):
        self.assertAlmostEqual(weather.absolute(20), 293.15, places=1)
