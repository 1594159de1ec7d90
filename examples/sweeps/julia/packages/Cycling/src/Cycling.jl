module Cycling

import Units

kilometres(miles) = Units.to_si(miles, :mile) / 1000

end
