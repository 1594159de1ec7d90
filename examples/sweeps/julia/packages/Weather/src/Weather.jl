module Weather

import Units

absolute(celsius) = Units.kelvin(celsius)

end
