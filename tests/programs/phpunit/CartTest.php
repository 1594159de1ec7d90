<?php
final class CartTest extends PHPUnit\Framework\TestCase
{
    public function testStartsEmpty(): void
    {
        $this->assertCount(0, []);
    }

    public function testAddsTax(): void
    {
        $this->assertSame(119, 120);
    }

    public function testSplitsTheBill(): void
    {
        intdiv(120, 0);
    }
}
