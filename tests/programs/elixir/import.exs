defmodule Import do
  def price(row), do: {:ok, String.to_integer(row)}
  def run(rows), do: {:ok, Enum.map(rows, &price/1)}
end

Import.run(["3", "four"])
