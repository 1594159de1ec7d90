program heat
  implicit none
  real :: t
  t = dt * 2
end program heat
