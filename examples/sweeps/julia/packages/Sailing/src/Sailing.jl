module Sailing

import Units

metres_an_hour(knots) = Units.to_si(knots, :knot) * 3600

end
