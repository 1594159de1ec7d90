! One run-time error for each argument.
program tide
  character(8) :: bug
  real :: heights(4)
  real, pointer :: gauge => null()
  call get_command_argument(1, bug)
  if (bug == 'bounds') call record_height(heights, 5)
  if (bug == 'file') open(10, file='gauges.dat', status='old')
  if (bug == 'null') call reset_gauge(gauge)
  if (bug == 'stop') error stop 'the time step is too long'
contains
  subroutine record_height(values, hour)
    real :: values(:)
    integer :: hour
    values(hour) = 1.5
  end subroutine
  subroutine reset_gauge(level)
    real, pointer :: level
    level = 0
  end subroutine
end program
