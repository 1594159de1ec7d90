package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

public class StockTest {
    @Test public void readsZero() { assertEquals(0, Stock.count("0")); }

    @Test public void readsDozen() { assertEquals(12, Stock.count("10")); }

    @Test public void readsWords() { Stock.count("many"); }
}
