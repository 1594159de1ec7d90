def average(rows)
  rows.sum { |row| row.fetch(:price) } / rows.size
end

puts "reading 2 rows"
puts average([{ price: 3 }, { cost: 4 }])
