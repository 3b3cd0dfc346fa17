/* Planted waits in the C++ library's classes. With PLUGIN, it is a library to be loaded privately.
 */
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "threading/planted.h"

namespace bank
{

std::mutex vault;
std::shared_mutex rates;
std::condition_variable opened;

DISTINCT void hold_vault()
{
    std::lock_guard<std::mutex> guard(vault);
    next_step();
    linger(HOLD_SECONDS);
}

DISTINCT void enter_vault()
{
    await_step(1);
    WALL_TIMED("enter_vault", std::lock_guard<std::mutex> guard(vault));
}

DISTINCT void set_rates()
{
    std::unique_lock<std::shared_mutex> guard(rates);
    next_step();
    linger(HOLD_SECONDS);
}

DISTINCT void read_rates()
{
    await_step(2);
    WALL_TIMED("read_rates", std::shared_lock<std::shared_mutex> guard(rates));
}

DISTINCT void open_doors()
{
    await_step(3);
    linger(HOLD_SECONDS);
    opened.notify_all();
}

DISTINCT void await_opening()
{
    std::unique_lock<std::mutex> guard(vault);
    next_step();
    WALL_TIMED("await_opening", opened.wait(guard));
}

std::promise<int> *loan;

DISTINCT void grant_loan()
{
    await_step(4);
    linger(HOLD_SECONDS);
    loan->set_value(42);
}

DISTINCT void await_loan()
{
    std::future<int> future = loan->get_future();
    next_step();
    WALL_TIMED("await_loan", REQUIRE(future.get() == 42));
}

DISTINCT void give_up()
{
    using namespace std::chrono;
    std::promise<void> never;
    std::future<void> future = never.get_future();
    WALL_TIMED("give_up", {
        REQUIRE(future.wait_for(milliseconds(80)) == std::future_status::timeout);
        REQUIRE(future.wait_until(system_clock::now() + milliseconds(80)) ==
                std::future_status::timeout);
        REQUIRE(future.wait_until(system_clock::time_point(seconds(-5))) ==
                std::future_status::timeout);
    });
}

DISTINCT void rest()
{
    WALL_TIMED("rest", std::this_thread::sleep_for(std::chrono::milliseconds(150)));
}

void meet(void (*first)(), void (*second)())
{
    std::thread thread(first);
    second();
    thread.join();
}

} // namespace bank

extern "C" int run_bank()
{
    using namespace bank;
    meet(hold_vault, enter_vault);
    meet(set_rates, read_rates);
    meet(open_doors, await_opening);
    std::promise<int> promise;
    loan = &promise;
    meet(grant_loan, await_loan);
    loan = nullptr;
    meet(give_up, rest);
    return 0;
}

#ifndef PLUGIN
int main()
{
    return run_bank();
}
#endif
