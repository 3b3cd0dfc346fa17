! Rank 0 waits in MPI_Barrier, through the mpi module or with -DUSE_MPI_F08 through mpi_f08.
program late
#ifdef USE_MPI_F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  integer :: rank, e
  real :: start, now
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call cpu_time(start)
  if (rank == 1) call sleep(1)
  call MPI_Barrier(MPI_COMM_WORLD, e)
  call cpu_time(now)
  if (rank == 0) write (0, '(a, f9.6)') 'clock MPI_Barrier ', now - start
  call MPI_Finalize(e)
end program
