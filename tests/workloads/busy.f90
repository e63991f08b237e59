! Spends its time on one line, in a module's procedure.
module solver
contains
  subroutine relax(values)
    real, intent(inout) :: values(1000)
    values = sqrt(values + 1.0) ! the hot line
  end subroutine
end module

program simulate
  use solver
  real :: values(1000)
  real :: seconds = 0
  integer :: round
  call random_number(values)
  do while (seconds < 0.3)
    do round = 1, 10000
      call relax(values)
    end do
    call cpu_time(seconds)
  end do
  print *, sum(values)
end program
