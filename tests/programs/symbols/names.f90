! A module procedure, an external one and an internal one, each busy for a twentieth of a second.
module solver
    implicit none
    real, volatile :: total = 0
contains
    logical function before(deadline)
        real, intent(in) :: deadline
        real :: now
        call cpu_time(now)
        before = now < deadline
    end function

    subroutine relax()
        integer :: i
        do while (before(0.05))
            do i = 1, 1000000
                total = total + 1
            end do
        end do
    end subroutine
end module

subroutine legacy()
    use solver
    integer :: i
    do while (before(0.10))
        do i = 1, 1000000
            total = total + 2
        end do
    end do
end subroutine

program model
    use solver
    call relax()
    call legacy()
    call finish()
contains
    subroutine finish()
        integer :: i
        do while (before(0.15))
            do i = 1, 1000000
                total = total + 3
            end do
        end do
    end subroutine
end program
