ExUnit.start(seed: 0)

defmodule CartTest do
  use ExUnit.Case

  test "starts empty" do
    assert Enum.empty?([])
  end

  test "adds tax" do
    assert Enum.sum([100, 20]) == 119
  end

  test "finds an item" do
    assert Map.fetch!(Map.new(apple: 1), :pear)
  end
end
