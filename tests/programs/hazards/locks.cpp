// Threads that live inside the locks of the loader, the allocator and the C++ unwinder, where a
// sampler that takes the same locks would deadlock. The argument is the path of plugin.c's library.
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <stdexcept>

#include "../scenario.h"

namespace
{

DISTINCT void throw_from(int depth)
{
    if (depth == 0)
        throw std::runtime_error("thrown");
    throw_from(depth - 1);
}

void exceptions()
{
    try {
        throw_from(5);
    } catch (const std::runtime_error &error) {
        REQUIRE(strcmp(error.what(), "thrown") == 0);
    }
}

void loading()
{
    void *library = dlopen(arguments[0], RTLD_NOW);
    REQUIRE(library);
    reinterpret_cast<void (*)(double)>(dlsym(library, "plugin_run"))(1e-5);
    REQUIRE(dlclose(library) == 0);
}

void listing_modules()
{
    for (int i = 0; i < 100; i++)
        dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
}

void backtraces()
{
    void *frames[32];
    for (int i = 0; i < 10; i++)
        REQUIRE(backtrace(frames, COUNT(frames)) > 2);
}

void allocation()
{
    void *volatile blocks[64];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = malloc(24 + i * i * 40);
    for (void *block : blocks)
        free(block);
}

// Loading the library again makes its thread-local data new to every thread.
void thread_local_data()
{
    void *library = dlopen(arguments[0], RTLD_NOW);
    REQUIRE(library);
    auto touch = reinterpret_cast<int (*)()>(dlsym(library, "plugin_touch"));
    char first = static_cast<char>(touch());
    REQUIRE(static_cast<char>(touch()) == static_cast<char>(first + 1));
    REQUIRE(dlclose(library) == 0);
}

void (*step)();

DISTINCT void repeat(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (int i = 0; i < 300; i++)
            step();
}

void *repeat_in_thread(void *unused)
{
    TIMED(repeat, 0.1);
    return unused;
}

template <void (*action)()> void in_threads()
{
    step = action;
    run_threads(3, repeat_in_thread, 0);
    puts("done");
}

} // namespace

SCENARIOS({"exceptions", in_threads<exceptions>}, {"loading", in_threads<loading>},
          {"listing_modules", in_threads<listing_modules>}, {"backtraces", in_threads<backtraces>},
          {"allocation", in_threads<allocation>},
          {"thread_local_data", in_threads<thread_local_data>})
