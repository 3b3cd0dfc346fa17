"""The calls of calls.c, through mpi4py, which loads MPI where a preloaded library cannot see it."""

import mpi4py

mpi4py.rc.threads = False  # MPI_Init, as in the other programs
from mpi4py import MPI  # noqa: E402

WORLD = MPI.COMM_WORLD
ROOM = 1000
RANK = WORLD.rank
NEXT, PREVIOUS = (RANK + 1) % 3, (RANK + 2) % 3
OUT, IN = bytearray(4 * ROOM), bytearray(4 * ROOM)


def source(count, kind=MPI.INT):
    return [OUT, count, kind]


def target(count, kind=MPI.INT):
    return [IN, count, kind]


def expect():
    request = WORLD.Irecv(target(ROOM), PREVIOUS, 0)
    WORLD.Barrier()
    return request


def send_modes():
    MPI.Attach_buffer(bytearray(65536))
    for send, count in (WORLD.Send, 10), (WORLD.Ssend, 20), (WORLD.Bsend, 30), (WORLD.Rsend, 40):
        request = expect()
        send(source(count + RANK), NEXT)
        request.Wait()
    for send, count in (WORLD.Issend, 50), (WORLD.Ibsend, 60), (WORLD.Irsend, 70):
        MPI.Request.Waitall([expect(), send(source(count + RANK), NEXT)])


def receive_modes():
    request = WORLD.Isend(source(5, MPI.DOUBLE), NEXT, 1)
    WORLD.Probe(tag=1)
    WORLD.Recv(target(99, MPI.DOUBLE), tag=1)
    request.Wait()

    request = WORLD.Isend(source(6, MPI.DOUBLE), NEXT, 2)
    WORLD.Mprobe(PREVIOUS, 2).Recv(target(99, MPI.DOUBLE))
    request.Wait()

    WORLD.Sendrecv_replace(target(8), NEXT, 3, PREVIOUS, 3)
    WORLD.Send(source(99), MPI.PROC_NULL)

    requests = [WORLD.Recv_init(target(ROOM), PREVIOUS, 4), WORLD.Send_init(source(7), NEXT, 4)]
    for _ in range(3):
        MPI.Prequest.Startall(requests)
        MPI.Request.Waitall(requests)
    for request in requests:
        request.Free()


def collectives():
    WORLD.Bcast(target(11), 0)
    WORLD.Reduce(source(12), target(12), MPI.SUM, 1)
    WORLD.Allreduce(MPI.IN_PLACE, target(13), MPI.MAX)
    WORLD.Gather(source(14), target(14), 2)
    WORLD.Scatter(source(15), target(15), 0)
    WORLD.Allgather(source(16), target(16))
    WORLD.Alltoall(source(17), target(17))
    WORLD.Scan(source(18), target(18))

    counts, places = [1, 2, 3], [0, 10, 20]
    WORLD.Gatherv(source(RANK + 1), target((counts, places)), 0)
    WORLD.Alltoallv(source(([RANK + 1] * 3, places)), target((counts, places)))
    WORLD.Reduce_scatter(source(6), target(RANK + 1), counts)

    WORLD.Ibcast(target(19), 1).Wait()
    WORLD.Iallreduce(source(21), target(21)).Wait()


def communicators():
    ring = WORLD.Create_cart([3], [True])
    ring.Neighbor_alltoall(source(22), target(22))
    ring.Free()

    backwards = WORLD.Split(0, -RANK)
    strided = MPI.INT.Create_vector(3, 2, 5).Commit()
    backwards.Sendrecv(source(2, strided), 2 - PREVIOUS, 0, target(ROOM), 2 - NEXT, 0)
    strided.Free()
    backwards.Free()


def one_sided():
    window = MPI.Win.Allocate(4000, 4, comm=WORLD)
    window.Fence()
    window.Put(source(23), NEXT, 0)
    window.Get(target(24), NEXT, 100)
    window.Fence(MPI.MODE_NOSUCCEED)
    window.Lock(NEXT)
    window.Accumulate(source(25), NEXT, 200)
    window.Unlock(NEXT)
    window.Free()


def files():
    file = MPI.File.Open(WORLD, "data", MPI.MODE_CREATE | MPI.MODE_RDWR)
    file.Write_at_all(1000 * RANK, source(26))
    file.Write_at(1000 * RANK, source(27))
    file.Read_at(1000 * RANK, target(9))
    file.Close()


for part in send_modes, receive_modes, collectives, communicators, one_sided, files:
    part()
