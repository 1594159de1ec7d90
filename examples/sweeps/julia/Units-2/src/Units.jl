module Units

const FACTORS = Dict(:mile => 1609.344, :knot => 0.514444)

in_si(value, unit) = value * FACTORS[unit]
kelvin(celsius) = celsius + 273.15

end
