module ocean
contains
  subroutine advect(total)
    real(8), intent(inout) :: total
    integer :: i
    do i = 1, 30000000
      total = sqrt(total + i)
    end do
  end subroutine
end module

program model
  use ocean
  real(8) :: total = 1
  call advect(total)
  if (total < 0) print *, total
end program
