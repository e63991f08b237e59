! A procedure in a module.
module solver
contains
  subroutine relax(values)
    real, intent(inout) :: values(:)
    values = sqrt(values + 1.0)
  end subroutine
end module

program simulate
  use solver
  real :: values(100)
  call random_number(values)
  call relax(values)
  print *, sum(values)
end program
