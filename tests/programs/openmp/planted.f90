! The same as planted.c.
module solver
  use omp_lib
  use iso_c_binding
  implicit none
  real(8) :: region_s = 0, imbalance_s = 0
  interface
    integer(c_int) function clock_gettime(clock, time) bind(c)
      import
      integer(c_int), value :: clock
      integer(c_long) :: time(2)
    end function
  end interface
contains
  real(8) function thread_seconds()
    integer(c_long) :: time(2)
    if (clock_gettime(3, time) /= 0) error stop
    thread_seconds = time(1) + time(2) * 1d-9
  end function

  subroutine prepare(seconds)
    real(8), value :: seconds
    real(8), volatile :: x
    integer :: i
    x = 1
    seconds = seconds + thread_seconds()
    do while (thread_seconds() < seconds)
      do i = 1, 500000; x = x * 0.5d0 + 1; end do ! the serial line
    end do
  end subroutine

  subroutine refine(seconds)
    real(8), value :: seconds
    real(8), volatile :: x
    integer :: i
    x = 2
    seconds = seconds + thread_seconds()
    do while (thread_seconds() < seconds)
      do i = 1, 500000; x = x * 0.25d0 + 1; end do ! the uneven line
    end do
  end subroutine

  subroutine smooth(seconds)
    real(8), value :: seconds
    real(8), volatile :: x
    integer :: i
    x = 3
    seconds = seconds + thread_seconds()
    do while (thread_seconds() < seconds)
      do i = 1, 500000; x = x * 0.125d0 + 1; end do
    end do
  end subroutine

  subroutine relax(heavy_s, light_s)
    real(8), intent(in) :: heavy_s, light_s
    real(8) :: start, finish, done(0:1)
    start = omp_get_wtime()
    !$omp parallel num_threads(2) ! the region
    call smooth(light_s)
    if (omp_get_thread_num() == 1) call refine(heavy_s - light_s)
    done(omp_get_thread_num()) = omp_get_wtime()
    !$omp end parallel
    finish = omp_get_wtime()
    region_s = region_s + finish - start
    imbalance_s = imbalance_s + 2 * finish - sum(done)
  end subroutine
end module

program planted
  use solver
  implicit none
  real(8) :: start, seconds(3)
  character(32) :: word
  integer :: i
  start = omp_get_wtime()
  do i = 1, 3
    call get_command_argument(i, word)
    read (word, *) seconds(i)
  end do
  do i = 1, 4
    call prepare(seconds(1) / 4)
    call relax(seconds(2) / 4, seconds(3) / 4)
  end do
  write (0, '(a, f9.6)') 'clock region ', region_s, 'clock imbalance ', imbalance_s, &
    'clock serial ', omp_get_wtime() - start - region_s
end program
