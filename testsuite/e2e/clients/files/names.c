/* Rank 0 publishes a name that rank 1 looks up. With "connect" they then meet at that port; "spawn" only tries to
 * spawn. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    char port[MPI_MAX_PORT_NAME] = "somewhere", found[MPI_MAX_PORT_NAME] = "";
    int rank, connects = strcmp(mode, "connect") == 0, secret = 42;
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && strcmp(mode, "spawn") == 0)
        MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

    if (rank == 0 && connects)
        MPI_Open_port(MPI_INFO_NULL, port);
    if (rank == 0)
        printf("0 publishes: %d\n", MPI_Publish_name("ocean", MPI_INFO_NULL, port));
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank == 1 && MPI_Lookup_name("ocean", MPI_INFO_NULL, found) == MPI_SUCCESS)
        printf("1 finds the %s port\n", strcmp(found, port) == 0 ? "same" : "wrong");
    if (connects && rank == 0) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
        MPI_Send(&secret, 1, MPI_INT, 0, 0, other);
    } else if (connects) {
        secret = 0;
        MPI_Comm_connect(found, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
        MPI_Recv(&secret, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        printf("1 is told %d\n", secret);
    }
    if (connects)
        MPI_Comm_disconnect(&other);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("0 withdraws: %d\n", MPI_Unpublish_name("ocean", MPI_INFO_NULL, port));
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1 && MPI_Lookup_name("ocean", MPI_INFO_NULL, found) != MPI_SUCCESS)
        printf("1 no longer finds it\n");
    return MPI_Finalize();
}
