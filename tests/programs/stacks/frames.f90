! Three nested routines, each with 160 KB of automatic arrays when built with -frecursive.
subroutine inner(total)
  real(8) :: total, work(20000), start, now
  integer :: i
  call cpu_time(start)
  do
    do i = 1, size(work)
      work(i) = sqrt(total + i)
    end do
    total = total + work(mod(int(total), size(work)) + 1) * 1d-6
    call cpu_time(now)
    if (now - start > 0.4d0) exit
  end do
end subroutine

subroutine middle(total)
  real(8) :: total, work(20000)
  work = total
  call inner(work(7))
  total = sum(work)
end subroutine

subroutine outer(total)
  real(8) :: total, work(20000)
  work = total
  call middle(work(7))
  total = sum(work)
end subroutine

program frames
  real(8) :: total = 1
  call outer(total)
  if (total < 0) print *, total
end program
