package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class StockTest {
    @Test public void readsZero() { assertEquals(0, Stock.count("0")); }

    @Test public void readsDozen() { assertEquals(12, Stock.count("10")); }

    @Test public void readsWords() { Stock.count("many"); }
}
