#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/front/front.h"
#include "cli/steps.h"

/* Runs a command to its end, with both its streams in `output`, by way of the file `log`. */
static int run_logged(char *const *command, const char *log, struct buffer *output,
                      struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int status = 0;
    int failure = posix_spawn(&child, command[0], &actions, NULL, command, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        return error_set(error, "cannot run %s: %s.", command[0], strerror(failure));
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;

    output->size = 0;
    if (file_read(log, output) < 0)
        return error_set(error, "cannot read %s: %m.", log);
    if (WIFSIGNALED(status))
        return error_set(error, "%s was ended by a signal: %s.", command[0],
                         strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status)) {
        const char *text = buffer_text(output);
        return error_set(error, "%s failed with status %d: %.*s", command[0], WEXITSTATUS(status),
                         (int)strcspn(text, "\n"), text);
    }
    return 0;
}

static int profile_spin(const char *folder, struct cli_self_test *outcome, struct error *error)
{
    AUTO_FREE char *sonde = realpath("/proc/self/exe", NULL);
    AUTO_FREE char *spin = cli_find_part(CLI_PART_SPIN, error);
    AUTO_FREE char *analyzer = cli_find_part(CLI_PART_ANALYZER, error);
    if (!sonde || !spin || !analyzer)
        return -1;
    AUTO_FREE char *result = memory_format("%s/result", folder);
    AUTO_FREE char *log = memory_format("%s/log", folder);
    char *collect[] = {sonde, "collect", "hotspots", "-quiet", "-r", result, "--", spin, NULL};
    char *count[] = {analyzer, CLI_STEP_OPTION, CLI_STEP_COUNT, result, NULL};

    CLEANUP(buffer_deinit) struct buffer output = {0};
    if (run_logged(collect, log, &output, error) < 0 || run_logged(count, log, &output, error) < 0)
        return -1;
    char *rest;
    outcome->sample_count = strtoull(buffer_text(&output), &rest, 10);
    outcome->complete_stack_count = strtoull(rest, NULL, 10);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int cli_self_test(struct cli_self_test *outcome, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    AUTO_FREE char *folder =
        memory_format("%s/sonde-doctor-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        return error_set(error, "cannot create %s: %m. Set TMPDIR to a folder that you can write.",
                         folder);
    int status = profile_spin(folder, outcome, error);
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return status;
}
