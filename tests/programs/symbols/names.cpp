// C++ functions of each kind that compilers name in another way.
#include <string>

#include "work.h"

namespace physics
{
template <typename Real> struct Grid {
    DISTINCT void step(int)
    {
        BURN(0.05)
    }

    __attribute__((always_inline)) void smooth()
    {
        BURN(0.05)
    }
};

DISTINCT void scale(int){BURN(0.05)}

DISTINCT void scale(double){BURN(0.05)}

DISTINCT std::string label()
{
    BURN(0.05)
    return "";
}
} // namespace physics

namespace
{
DISTINCT void local(long)
{
    BURN(0.05)
}
} // namespace

int main()
{
    physics::Grid<float> grid;
    grid.step(1);
    grid.smooth();
    physics::scale(1);
    physics::scale(1.0);
    physics::label();
    local(1);
}
