/* The screen after `collect`: what ran, where its time went, how far to trust that, what next. */
#include <inttypes.h>

#include "base/text.h"
#include "query/overview.h"
#include "report/format.h"
#include "report/report.h"
#include "report/shorten.h"

enum {
    NARROWEST_WIDTH = 50,
    USUAL_WIDTH = 80,
    WIDEST_WIDTH = 100,
    NOTE_COUNT = 4,
    /* With fewer samples, a share is uncertain by more than ten points. */
    FEW_SAMPLES = 25,
};

struct digest {
    const struct query_result *result;
    const struct store_run *run;
    struct query_overview overview;
    struct report_screen screen;
    size_t width;
    struct buffer line;
    struct arena arena;
};

static const char *fitted(struct digest *digest, struct query_cell cell, size_t width)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    report_add_value(&text, cell);
    report_shorten(&text, cell.unit, width);
    return arena_text(&digest->arena, buffer_text(&text));
}

static const char *value_of(struct digest *digest, struct query_cell cell)
{
    return fitted(digest, cell, digest->width);
}

static struct query_cell metric(const struct digest *digest, const char *name)
{
    struct query_cell value = {0};
    uint32_t depth = UINT32_MAX;
    /* A hotspot may bear a metric's name: the metric is the higher one, or else the later. */
    vector_for_each (row, &digest->overview.summary.rows) {
        if (row->depth <= depth && strcmp(row->cells[QUERY_METRICS_NAME].text, name) == 0) {
            value = row->cells[QUERY_METRICS_VALUE];
            depth = row->depth;
        }
    }
    return value;
}

static void add(struct digest *digest, enum report_style style, const char *text)
{
    report_add_styled(&digest->line, &digest->screen, style, text);
}

static void pad(struct digest *digest, size_t used, size_t width)
{
    report_add_repeated(&digest->line, " ", width > used ? width - used : 0);
}

static void end_line(struct digest *digest)
{
    report_end_line(&digest->line, digest->screen.out);
}

/* A title on the left and one metric on the right. */
static void write_heading(struct digest *digest, const char *title, const char *name)
{
    const char *right =
        arena_format(&digest->arena, "  %s: %s", name, value_of(digest, metric(digest, name)));
    size_t room = digest->width - MIN(strlen(right), digest->width);
    title = fitted(digest, query_text(QUERY_TEXT, title), room);
    add(digest, REPORT_STRONG, title);
    pad(digest, report_width(title), room);
    add(digest, REPORT_PLAIN, right);
    end_line(digest);
}

static const char *counted(struct digest *digest, uint64_t count, const char *one, const char *many)
{
    return arena_format(&digest->arena, "%" PRIu64 " %s", count, count == 1 ? one : many);
}

static const char *headline(struct digest *digest)
{
    const struct query_overview *overview = &digest->overview;
    struct arena *arena = &digest->arena;
    uint64_t threads = digest->run->thread_count;
    const char *shape = counted(digest, threads, "thread", "threads");
    if (overview->rank_count && threads % overview->rank_count == 0)
        shape =
            arena_format(arena, "%s x %s", counted(digest, overview->rank_count, "rank", "ranks"),
                         counted(digest, threads / overview->rank_count, "thread", "threads"));
    else if (overview->rank_count)
        shape = arena_format(arena, "%s, %s",
                             counted(digest, overview->rank_count, "rank", "ranks"), shape);
    else if (overview->process_count > 1)
        shape = arena_format(arena, "%zu processes, %s", overview->process_count, shape);
    return arena_format(arena, "%s: %s on %s",
                        fitted(digest, query_text(QUERY_SYMBOL, digest->run->program), 24), shape,
                        counted(digest, digest->result->store->hosts.count, "node", "nodes"));
}

static double share(const struct digest *digest, uint64_t cpu_ns)
{
    return digest->overview.cpu_ns ? 100 * (double)cpu_ns / (double)digest->overview.cpu_ns : 0;
}

/* A sentence that ends in a name, which is shortened to keep it on one line. */
static const char *ending_in(struct digest *digest, const char *start, const char *name)
{
    size_t room = digest->width - MIN(strlen(start) + 1, digest->width);
    return arena_format(&digest->arena, "%s%s.", start,
                        fitted(digest, query_text(QUERY_SYMBOL, name), MAX(room, 12)));
}

/* Whether this much time would give enough samples to judge by. */
static bool is_long(const struct digest *digest, uint64_t time_ns)
{
    return time_ns > FEW_SAMPLES * digest->run->interval_ns;
}

static const char *verdict(struct digest *digest)
{
    const struct store_run *run = digest->run;
    const struct query_overview *overview = &digest->overview;
    struct arena *arena = &digest->arena;
    uint64_t measured_ns = run->elapsed_ns - MIN(run->paused_ns, run->elapsed_ns);
    if (!run->sample_count && run->paused_ns > measured_ns)
        return "Took no samples: collection was paused.";
    if (!digest->result->store->processes.count)
        return "Was not measured: no process could be sampled.";
    if (is_long(digest, run->missing_cpu_ns) && run->missing_cpu_ns > overview->cpu_ns)
        return arena_format(arena, "Was mostly not measured: %s of its %s of CPU time is missing.",
                            value_of(digest, query_seconds(run->missing_cpu_ns)),
                            value_of(digest, query_seconds(run->kernel_cpu_ns)));
    uint64_t used_ns = overview->cpu_ns + run->missing_cpu_ns;
    if (is_long(digest, measured_ns) && used_ns < measured_ns / 2)
        return arena_format(arena, "Mostly waits: it used a CPU for %.0f%% of the time.",
                            100 * (double)used_ns / (double)measured_ns);
    if ((run->sample_count < FEW_SAMPLES && !is_long(digest, overview->cpu_ns)) ||
        !overview->function_count)
        return arena_format(arena, "Too short to judge: it gave %s.",
                            counted(digest, run->sample_count, "sample", "samples"));
    const struct query_hotspot *top = &overview->functions[0];
    if (share(digest, top->cpu_ns) >= 20)
        return ending_in(
            digest,
            arena_format(arena, "Spends %.0f%% of its CPU time in ", share(digest, top->cpu_ns)),
            top->name);
    if (overview->module.name && share(digest, overview->module.cpu_ns) >= 50)
        return ending_in(digest,
                         arena_format(arena,
                                      "Spreads %.0f%% of its CPU time over the functions of ",
                                      share(digest, overview->module.cpu_ns)),
                         overview->module.name);
    return arena_format(arena, "Has no one hotspot: the largest takes %.0f%% of its CPU time.",
                        share(digest, top->cpu_ns));
}

static void add_bar(struct digest *digest, double percent, size_t width)
{
    CLEANUP(buffer_deinit) struct buffer part = {0};
    size_t filled = (size_t)(percent * (double)width / 100 + 0.5);
    report_add_repeated(&part, digest->screen.unicode ? "\u2588" : "#", filled);
    add(digest, REPORT_HOT, buffer_text(&part));
    part.size = 0;
    report_add_repeated(&part, digest->screen.unicode ? "\u2591" : "-", width - filled);
    add(digest, REPORT_FAINT, buffer_text(&part));
}

static void write_hotspots(struct digest *digest)
{
    const struct query_overview *overview = &digest->overview;
    size_t bar_width = digest->width >= WIDEST_WIDTH ? 20 : 10;
    size_t room = digest->width - bar_width - strlen("   100.0%    ");
    size_t name_width = 0;
    size_t place_width = 0;
    for (size_t i = 0; i < overview->function_count; i++) {
        const struct query_hotspot *hotspot = &overview->functions[i];
        size_t name = report_width(value_of(digest, query_text(QUERY_SYMBOL, hotspot->name)));
        size_t place = report_width(value_of(digest, query_text(QUERY_PATH, hotspot->place)));
        name_width = MAX(name_width, name);
        place_width = MAX(place_width, place);
    }
    name_width = MIN(name_width, room - MIN(place_width, room / 4));
    write_heading(digest, "Top Hotspots", "CPU Time");
    for (size_t i = 0; i < overview->function_count; i++) {
        const struct query_hotspot *hotspot = &overview->functions[i];
        double percent = share(digest, hotspot->cpu_ns);
        const char *name = fitted(digest, query_text(QUERY_SYMBOL, hotspot->name), name_width);
        add(digest, REPORT_PLAIN, "  ");
        add_bar(digest, percent, bar_width);
        buffer_add_format(&digest->line, " %6s  %s",
                          value_of(digest, query_number(QUERY_PERCENT, percent)), name);
        pad(digest, report_width(name), name_width + 2);
        add(digest, REPORT_FAINT,
            fitted(digest, query_text(QUERY_PATH, hotspot->place), room - name_width));
        end_line(digest);
    }
    end_line(digest);
}

static void write_quality(struct digest *digest)
{
    struct query_cell rate = metric(digest, "Sampling Rate Delivered");
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_add_format(&text, "Complete Stacks: %s   Lost Records: %s   Samples: %s",
                      value_of(digest, metric(digest, "Complete Stacks")),
                      value_of(digest, metric(digest, "Lost Records")),
                      value_of(digest, metric(digest, "Samples")));
    if (rate.unit != QUERY_NULL)
        buffer_add_format(&text, " at %s", value_of(digest, rate));
    add(digest, REPORT_FAINT, buffer_text(&text));
    end_line(digest);

    const struct texts *notes = &digest->overview.summary.notes;
    size_t shown = notes->count > NOTE_COUNT ? NOTE_COUNT - 1 : notes->count;
    for (size_t i = 0; i < shown; i++)
        report_write_note(&digest->screen, notes->items[i]);
    if (shown < notes->count)
        report_write_note(&digest->screen,
                          arena_format(&digest->arena, "The summary report has %zu more notes.",
                                       notes->count - shown));
}

static void write_next(struct digest *digest)
{
    bool has_all_notes = digest->overview.summary.notes.count <= NOTE_COUNT;
    CLEANUP(buffer_deinit) struct buffer command = {0};
    buffer_add_format(&command, "sonde report %s -r ",
                      digest->run->sample_count && has_all_notes ? "hotspots" : "summary");
    text_add_shell_word(&command, digest->result->name);
    add(digest, REPORT_PLAIN, "Next: ");
    add(digest, REPORT_COMMAND,
        fitted(digest, query_text(QUERY_TEXT, buffer_text(&command)), SIZE_MAX));
    end_line(digest);
}

int report_digest(const struct query_result *result, FILE *out, struct error *error)
{
    struct digest digest = {result, &result->store->run, .screen = report_screen_of(out, 0)};
    size_t width = digest.screen.width ? digest.screen.width : USUAL_WIDTH;
    digest.width = MAX(NARROWEST_WIDTH, MIN(width, WIDEST_WIDTH));
    int status = query_overview(result, &digest.overview, error);
    if (status == 0) {
        end_line(&digest);
        write_heading(&digest, headline(&digest), "Elapsed Time");
        add(&digest, REPORT_PLAIN, verdict(&digest));
        end_line(&digest);
        end_line(&digest);
        if ((digest.run->sample_count || is_long(&digest, digest.overview.cpu_ns)) &&
            digest.overview.function_count)
            write_hotspots(&digest);
        write_quality(&digest);
        write_next(&digest);
        status = report_finish(out, "the summary", error);
    }
    query_overview_deinit(&digest.overview);
    buffer_deinit(&digest.line);
    arena_deinit(&digest.arena);
    return status;
}
