# frozen_string_literal: true

def total(items)
  unused = 0
  items.sum
end
