function area(radius)
    return (pi * radius^2))
end
