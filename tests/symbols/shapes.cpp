// C++ with overloads, templates, a lambda, and much inlining.
#include <algorithm>
#include <vector>

namespace geometry {
template <typename T> struct Grid {
	std::vector<T> cells;
	__attribute__((noinline)) T sum() const
	{
		T total = 0;
		for (T cell : cells)
			total += cell;
		return total;
	}
	__attribute__((noinline)) bool operator<(const Grid &other) const
	{
		return sum() < other.sum();
	}
};

__attribute__((noinline)) int scale(int value)
{
	return value * 3;
}

__attribute__((noinline)) double scale(double value)
{
	return value * 5;
}
}

int main(int argc, char **)
{
	geometry::Grid<long> grid{ std::vector<long>(argc * 50, 1) };

	std::sort(grid.cells.begin(), grid.cells.end(), [](long a, long b) { return a > b; });
	return (grid < grid) + geometry::scale(argc) + int(geometry::scale(argc * 1.5));
}
