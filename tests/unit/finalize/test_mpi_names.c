/* The names are those that nm shows in Open MPI and MPICH. */
#include "unit.h"

#include "base/macros.h"
#include "finalize/mpi_names.h"

static void every_binding_gives_the_standard_name(void **state)
{
    (void)state;
    static const char *const symbols[] = {
        "MPI_File_write_at",        "PMPI_File_write_at",
        "PMPI_File_write_at_c",     "PMPI_FILE_WRITE_AT",
        "mpi_file_write_at_",       "pmpi_file_write_at__",
        "MPI_File_write_at_f08",    "ompi_file_write_at_f",
        "mpi_file_write_at_f08ts_", "pmpir_file_write_at_f08ts_large_",
    };
    for (size_t i = 0; i < LENGTH(symbols); i++) {
        char call[MPI_NAMES_MAX_BYTES];
        assert_true(mpi_names_call(symbols[i], call));
        assert_string_equal(call, "MPI_File_write_at");
    }
}

static void the_insides_of_a_library_are_no_calls(void **state)
{
    (void)state;
    static const char *const symbols[] = {
        "MPIR_Waitall",
        "MPID_Send",
        "ompi_request_default_wait",
        "opal_progress",
        "MPI_",
        "",
        "mpi_with_a_name_that_is_longer_than_any_that_the_standard_would_allow",
    };
    for (size_t i = 0; i < LENGTH(symbols); i++) {
        char call[MPI_NAMES_MAX_BYTES];
        assert_false(mpi_names_call(symbols[i], call));
    }
}

static void libraries_with_like_names_are_not_mpi(void **state)
{
    (void)state;
    assert_true(mpi_names_is_library("libmpi.so.40.30.4"));
    assert_true(mpi_names_is_library("libmpi_usempif08.so.40"));
    assert_true(mpi_names_is_library("libmpichfort.so.12"));
    assert_false(mpi_names_is_library("libmpir.so.23"));
    assert_false(mpi_names_is_library("libmpi_solver.so"));
    assert_false(mpi_names_is_library("libboost_mpi.so.1.74.0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_binding_gives_the_standard_name),
        cmocka_unit_test(the_insides_of_a_library_are_no_calls),
        cmocka_unit_test(libraries_with_like_names_are_not_mpi),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
