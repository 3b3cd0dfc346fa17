! The calls of calls.c, through mpif.h, or with -DUSE_MPI or -DUSE_MPI_F08 through those modules.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
#define WORLD MPI_COMM_WORLD
#define INT MPI_INTEGER

module calls
#if defined(USE_MPI_F08)
  use mpi_f08
  use iso_c_binding, only: c_ptr
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_MPI) && !defined(USE_MPI_F08)
  include 'mpif.h'
#endif
  integer, parameter :: room = 1000
  integer :: rank, next, previous, e
  integer, volatile :: out(room) = 0, in(room) = 0, attached(16384)
  HANDLE(MPI_Request) :: requests(2)

contains

  subroutine expect()
    call MPI_Irecv(in, room, INT, previous, 0, WORLD, requests(1), e)
    call MPI_Barrier(WORLD, e)
  end subroutine

  subroutine send_modes()
    call MPI_Buffer_attach(attached, 65536, e)
    call expect()
    call MPI_Send(out, 10 + rank, INT, next, 0, WORLD, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
    call expect()
    call MPI_Ssend(out, 20 + rank, INT, next, 0, WORLD, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
    call expect()
    call MPI_Bsend(out, 30 + rank, INT, next, 0, WORLD, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
    call expect()
    call MPI_Rsend(out, 40 + rank, INT, next, 0, WORLD, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
    call expect()
    call MPI_Issend(out, 50 + rank, INT, next, 0, WORLD, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    call expect()
    call MPI_Ibsend(out, 60 + rank, INT, next, 0, WORLD, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    call expect()
    call MPI_Irsend(out, 70 + rank, INT, next, 0, WORLD, requests(2), e)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  end subroutine

  subroutine receive_modes()
    HANDLE(MPI_Message) :: message
    integer :: i
    call MPI_Isend(out, 5, MPI_DOUBLE_PRECISION, next, 1, WORLD, requests(1), e)
    call MPI_Probe(MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE, e)
    call MPI_Recv(in, 99, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)

    call MPI_Isend(out, 6, MPI_DOUBLE_PRECISION, next, 2, WORLD, requests(1), e)
    call MPI_Mprobe(previous, 2, WORLD, message, MPI_STATUS_IGNORE, e)
    call MPI_Mrecv(in, 99, MPI_DOUBLE_PRECISION, message, MPI_STATUS_IGNORE, e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)

    call MPI_Sendrecv_replace(in, 8, INT, next, 3, previous, 3, WORLD, MPI_STATUS_IGNORE, e)
    call MPI_Send(out, 99, INT, MPI_PROC_NULL, 0, WORLD, e)

    call MPI_Recv_init(in, room, INT, previous, 4, WORLD, requests(1), e)
    call MPI_Send_init(out, 7, INT, next, 4, WORLD, requests(2), e)
    do i = 1, 3
      call MPI_Startall(2, requests, e)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
    end do
    call MPI_Request_free(requests(1), e)
    call MPI_Request_free(requests(2), e)
  end subroutine

  subroutine collectives()
    integer :: counts(3) = [1, 2, 3], places(3) = [0, 10, 20], own(3)
    call MPI_Bcast(in, 11, INT, 0, WORLD, e)
    call MPI_Reduce(out, in, 12, INT, MPI_SUM, 1, WORLD, e)
    call MPI_Allreduce(MPI_IN_PLACE, in, 13, INT, MPI_MAX, WORLD, e)
    call MPI_Gather(out, 14, INT, in, 14, INT, 2, WORLD, e)
    call MPI_Scatter(out, 15, INT, in, 15, INT, 0, WORLD, e)
    call MPI_Allgather(out, 16, INT, in, 16, INT, WORLD, e)
    call MPI_Alltoall(out, 17, INT, in, 17, INT, WORLD, e)
    call MPI_Scan(out, in, 18, INT, MPI_SUM, WORLD, e)

    own = rank + 1
    call MPI_Gatherv(out, rank + 1, INT, in, counts, places, INT, 0, WORLD, e)
    call MPI_Alltoallv(out, own, places, INT, in, counts, places, INT, WORLD, e)
    call MPI_Reduce_scatter(out, in, counts, INT, MPI_SUM, WORLD, e)

    call MPI_Ibcast(in, 19, INT, 1, WORLD, requests(1), e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
    call MPI_Iallreduce(out, in, 21, INT, MPI_SUM, WORLD, requests(1), e)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  end subroutine

  subroutine communicators()
    HANDLE(MPI_Comm) :: ring, reversed
    HANDLE(MPI_Datatype) :: strided
    call MPI_Cart_create(WORLD, 1, [3], [.true.], .false., ring, e)
    call MPI_Neighbor_alltoall(out, 22, INT, in, 22, INT, ring, e)
    call MPI_Comm_free(ring, e)

    call MPI_Comm_split(WORLD, 0, -rank, reversed, e)
    call MPI_Type_vector(3, 2, 5, INT, strided, e)
    call MPI_Type_commit(strided, e)
    call MPI_Sendrecv(out, 2, strided, 2 - previous, 0, in, room, INT, 2 - next, 0, reversed, &
                      MPI_STATUS_IGNORE, e)
    call MPI_Type_free(strided, e)
    call MPI_Comm_free(reversed, e)
  end subroutine

  subroutine one_sided()
    integer, parameter :: address = MPI_ADDRESS_KIND
    HANDLE(MPI_Win) :: window
#ifdef USE_MPI_F08
    type(c_ptr) :: base
#else
    integer(address) :: base
#endif
    call MPI_Win_allocate(4000_address, 4, MPI_INFO_NULL, WORLD, base, window, e)
    call MPI_Win_fence(0, window, e)
    call MPI_Put(out, 23, INT, next, 0_address, 23, INT, window, e)
    call MPI_Get(in, 24, INT, next, 100_address, 24, INT, window, e)
    call MPI_Win_fence(MPI_MODE_NOSUCCEED, window, e)
    call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window, e)
    call MPI_Accumulate(out, 25, INT, next, 200_address, 25, INT, MPI_SUM, window, e)
    call MPI_Win_unlock(next, window, e)
    call MPI_Win_free(window, e)
  end subroutine

  subroutine files()
    HANDLE(MPI_File) :: file
    integer(MPI_OFFSET_KIND) :: offset
    offset = 1000 * rank
    call MPI_File_open(WORLD, 'data', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
    call MPI_File_write_at_all(file, offset, out, 26, INT, MPI_STATUS_IGNORE, e)
    call MPI_File_write_at(file, offset, out, 27, INT, MPI_STATUS_IGNORE, e)
    call MPI_File_read_at(file, offset, in, 9, INT, MPI_STATUS_IGNORE, e)
    call MPI_File_close(file, e)
  end subroutine

end module

program main
  use calls
  implicit none
  call MPI_Init(e)
  call MPI_Comm_rank(WORLD, rank, e)
  next = mod(rank + 1, 3)
  previous = mod(rank + 2, 3)
  call send_modes()
  call receive_modes()
  call collectives()
  call communicators()
  call one_sided()
  call files()
  call MPI_Finalize(e)
end program
