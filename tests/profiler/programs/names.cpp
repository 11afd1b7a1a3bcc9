#include "burn.h"

namespace solver
{
template <typename Number> struct Grid {
    APART void relax(Number ms)
    {
        burn(static_cast<double>(ms));
    }
};
} // namespace solver

int main(int count, char ** /*arguments*/)
{
    solver::Grid<double>().relax(60.0 * count);
    solver::Grid<int>().relax(60 * count);
}
