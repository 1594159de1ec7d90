object Cart {
  def total(prices: List[Int]): String = prices.sum
}
