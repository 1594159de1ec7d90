require "minitest/autorun"

class CartTest < Minitest::Test
  i_suck_and_my_tests_are_order_dependent!

  def test_adds_tax
    assert_equal 119, 120
  end

  def test_finds_an_item
    { apple: 1 }.fetch(:pear)
  end

  def test_starts_empty
    assert_empty []
  end
end
