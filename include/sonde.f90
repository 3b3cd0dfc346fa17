! Marks a program's own phases for the sonde profiler; see sonde.h. Link with -lsonde.
! It holds only interfaces, so compile it with any compiler to get that compiler's sonde.mod.
! Blanks at the end of a name are dropped.
module sonde
  implicit none
  interface
    subroutine sonde_region_begin(name)
      character(len=*), intent(in) :: name
    end subroutine

    ! With '' for a name, the innermost region ends.
    subroutine sonde_region_end(name)
      character(len=*), intent(in) :: name
    end subroutine

    subroutine sonde_mark(name)
      character(len=*), intent(in) :: name
    end subroutine

    subroutine sonde_thread_name(name)
      character(len=*), intent(in) :: name
    end subroutine

    subroutine sonde_pause()
    end subroutine

    subroutine sonde_resume()
    end subroutine
  end interface
end module
