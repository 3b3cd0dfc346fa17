! As shares.c, in the procedures of a module. Build with -fno-inline.
module solver
    use iso_fortran_env, only: error_unit, real64
    implicit none
    real(real64) :: state = 0.3_real64
contains
    subroutine relax(until)
        real(real64), intent(in) :: until
        integer :: step
        do while (now() < until)
            do step = 1, 5000000
                state = 3.9_real64 * state * (1 - state)
            end do
        end do
    end subroutine

    subroutine reduce(until)
        real(real64), intent(in) :: until
        integer :: step
        do while (now() < until)
            do step = 1, 5000000
                state = 3.8_real64 * state * (1 - state)
            end do
        end do
    end subroutine

    real(real64) function now()
        call cpu_time(now)
    end function

    subroutine tell_clock(name, seconds)
        character(*), intent(in) :: name
        real(real64), intent(in) :: seconds
        write (error_unit, '(3a, f12.6)') 'clock ', name, ' ', seconds
    end subroutine
end module

program shares
    use solver
    implicit none
    real(real64) :: start, relaxed, reduced

    start = now()
    call relax(start + 0.7_real64)
    relaxed = now()
    call reduce(relaxed + 0.3_real64)
    reduced = now()
    call tell_clock('solver::relax', relaxed - start)
    call tell_clock('solver::reduce', reduced - relaxed)
    call tell_clock('process', now())
end program
