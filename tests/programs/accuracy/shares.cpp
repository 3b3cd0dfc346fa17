// As shares.c, in a member function, a template and an operator.
#include "../work.h"

namespace solver
{

struct Grid {
    DISTINCT void relax(double seconds) const
    {
        BURN(seconds);
    }

    DISTINCT void operator()(double seconds) const
    {
        BURN(seconds);
    }
};

template <typename Number> DISTINCT void reduce(Number seconds)
{
    BURN(seconds);
}

} // namespace solver

int main()
{
    const solver::Grid grid{};
    double start = thread_seconds();
    grid.relax(0.55);
    double relaxed = thread_seconds();
    solver::reduce(0.3);
    double reduced = thread_seconds();
    grid(0.15);
    tell_clock("solver::Grid::operator()", thread_seconds() - reduced);
    tell_clock("solver::reduce<double>", reduced - relaxed);
    tell_clock("solver::Grid::relax", relaxed - start);
    tell_process_clock();
}
