! Thread t of rank r is named "solver r.t", and runs 1 + 10r + t steps through each of two APIs.
program job
  use mpi
  use omp_lib
  use sonde
  implicit none
  include 'VT.inc'
  integer :: rank, class, state, i, ierr
  character(len=40) :: name

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call VTINIT(ierr)
  call VTCLASSDEF('Solver  ', class, ierr)
  call VTFUNCDEF('sweep', class, state, ierr)
  if (ierr /= VT_OK) stop 1
  !$omp parallel num_threads(2) private(name, i, ierr)
  write (name, '(a, i0, a, i0)') 'solver ', rank, '.', omp_get_thread_num()
  if (rank == 0) then
    call sonde_thread_name(name)
  else
    call VTREGISTERNAMED(name, omp_get_thread_num(), ierr)
  end if
  do i = 0, 10 * rank + omp_get_thread_num()
    call sonde_region_begin('step   ')
    call VTBEGIN(state, ierr)
    call VTEND(state, ierr)
    call VTENTER(state, VT_NOSCL, ierr)
    call VTLEAVE(VT_NOSCL, ierr)
    call sonde_region_end('step')
  end do
  !$omp end parallel
  call sonde_pause()
  call sonde_mark('paused')
  call VTTRACEON()
  call VTTRACEOFF()
  call sonde_mark('paused')
  call sonde_resume()
  call sonde_mark('done')
  call VTFINI(ierr)
  call MPI_Finalize(ierr)
end program
