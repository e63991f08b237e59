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
  integer :: round
  call random_number(values)
  do round = 1, 200000
    call relax(values)
  end do
  print *, sum(values)
end program
