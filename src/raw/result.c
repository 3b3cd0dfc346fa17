#include "raw/result.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "raw/chunk.h"

int raw_manifest_write(const char *result, const char *analysis, uint64_t job_key)
{
    AUTO_FREE char *path = memory_format("%s/" RAW_MANIFEST_FILE, result);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add_format(&text,
                      "sonde result\nformat %d\nversion " SONDE_VERSION "\nanalysis %s\n"
                      "created %" PRIu64 "\n",
                      RAW_FORMAT_VERSION, analysis, clock_read_ns(CLOCK_REALTIME));
    if (job_key)
        buffer_add_format(&text, "job %" PRIx64 "\n", job_key);
    return file_replace(path, buffer_span(&text));
}

/* What follows `name` on its line, or "". */
static const char *find_value(const char *text, const char *name)
{
    AUTO_FREE char *label = memory_format("\n%s ", name);
    const char *line = strstr(text, label);
    return line ? line + strlen(label) : "";
}

static void copy_line(char *out, size_t size, const char *line)
{
    snprintf(out, size, "%.*s", (int)strcspn(line, "\r\n"), line);
}

int raw_manifest_read(const char *result, struct raw_manifest *manifest, struct error *error)
{
    AUTO_FREE char *path = memory_format("%s/" RAW_MANIFEST_FILE, result);
    CLEANUP(buffer_deinit) struct buffer contents = {0};
    if (access(result, F_OK) < 0)
        return error_set(error, "cannot open the result %s: %m. Name a result with -r.", result);
    if (file_read(path, &contents) < 0 && errno != ENOENT && errno != ENOTDIR)
        return error_set(error, "cannot read %s: %m.", path);

    const char *text = buffer_text(&contents);
    unsigned long format = strtoul(find_value(text, "format"), NULL, 10);
    if (!format)
        return error_set(error,
                         "%s is not a result: it has no valid " RAW_MANIFEST_FILE
                         " file. Name a folder that `sonde collect` made.",
                         result);
    copy_line(manifest->analysis, sizeof manifest->analysis, find_value(text, "analysis"));
    copy_line(manifest->sonde_version, sizeof manifest->sonde_version, find_value(text, "version"));
    manifest->created_ns = strtoull(find_value(text, "created"), NULL, 10);
    manifest->job_key = strtoull(find_value(text, "job"), NULL, 16);
    if (format > RAW_FORMAT_VERSION)
        return error_set(error,
                         "cannot read %s: sonde %s wrote it in format %lu, and sonde " SONDE_VERSION
                         " reads up to format %d. Use sonde %s or later.",
                         result, manifest->sonde_version, format, RAW_FORMAT_VERSION,
                         manifest->sonde_version);
    return 0;
}
