// Stokes flow through a square duct, on a staggered (MAC) grid of unit cells with a slightly log-normal viscosity.
//
// The fluid enters at z = 0 with unit speed, sticks to the four sides, and leaves freely at the far end, which fixes
// the pressure. Each cell has the velocities of its upper faces that are not walls, and then its pressure.
#include <algorithm>

#include "core/host_limits.hpp"
#include "io/models/models.hpp"
#include "io/models/random.hpp"

namespace krylane::models {
namespace {

class Duct {
 public:
  // It is about twice as long as it is wide.
  Duct(Count rows, Count seed)
      : side_(std::max(2, static_cast<int>(std::lround(std::cbrt(static_cast<double>(rows) / 8))))),
        cells_{{static_cast<int>(std::max<Count>(1, (rows + in_layer() / 2) / in_layer())), side_, side_}},
        viscosities_(seed, 0) {}

  Count rows() const { return cells_.extents[0] * in_layer(); }

  template <class Rows>
  void make_rows(RowRange wanted, Rows& made) const {
    using Column = typename decltype(made.columns)::value_type;
    const Index most = narrow(wanted.size() * longest_row, "entries of this model problem on one rank");
    require_host_memory(1.0 * most * (sizeof(Column) + sizeof(double)), "this model problem");
    made.columns.reserve(most);
    made.values.reserve(most);
    Equation equation;
    for (Count row = wanted.first; row < wanted.end; ++row) {
      fill(row, equation);
      for (const auto& [column, value] : equation.entries) {
        made.columns.push_back(static_cast<Column>(column));
        made.values.push_back(value);
      }
      made.starts.push_back(static_cast<Index>(made.columns.size()));
    }
  }

  std::vector<double> load(RowRange wanted) const {
    std::vector<double> b(wanted.size());
    Equation equation;
    for (Count row = wanted.first; row < std::min(wanted.end, in_layer()); ++row) {
      fill(row, equation);
      b[row - wanted.first] = equation.load;
    }
    return b;
  }

  std::vector<Index> fields(RowRange wanted) const {
    std::vector<Index> all(wanted.size());
    for (Count i = 0; i < wanted.size(); ++i) all[i] = unknown_at(wanted.first + i).kind == pressure ? 1 : 0;
    return all;
  }

  static constexpr int longest_row = 9;

 private:
  static constexpr int pressure = 3;

  struct Unknown {
    Point cell;
    int kind;  // the axis of a velocity, or `pressure`
  };

  struct Equation {
    std::vector<std::pair<Count, double>> entries;
    double load = 0;
  };

  static Point along(Point cell, int axis, int step) {
    cell.at(axis) += step;
    return cell;
  }

  Count in_line() const { return Count{4} * side_ - 1; }
  Count in_layer() const { return in_line() * side_ - side_; }
  int in_cell(int y) const { return y == side_ - 1 ? 3 : 4; }
  double viscosity(Point cell) const { return viscosities_.log_normal(cells_.number(cell), 0.1); }

  bool exists(Unknown unknown) const {
    const auto [cell, kind] = unknown;
    return cells_.contains(cell) && (kind == 0 || kind == pressure || cell.at(kind) < side_ - 1);
  }

  Count row_of(Unknown unknown) const {
    const auto [z, y, x] = unknown.cell;
    Count row = z * in_layer() + y * in_line() + Count{x} * in_cell(y);
    for (int kind = 0; kind < unknown.kind; ++kind) row += exists({unknown.cell, kind}) ? 1 : 0;
    return row;
  }

  Unknown unknown_at(Count row) const {
    const auto y = static_cast<int>(row % in_layer() / in_line());
    Unknown found{{static_cast<int>(row / in_layer()), y, static_cast<int>(row % in_layer() % in_line() / in_cell(y))},
                  0};
    while (!exists(found) || row_of(found) < row) ++found.kind;
    return found;
  }

  void fill(Count row, Equation& equation) const {
    equation.entries.clear();
    equation.load = 0;
    const Unknown unknown = unknown_at(row);
    unknown.kind == pressure ? add_continuity(unknown.cell, equation) : add_momentum(unknown, equation);
    std::ranges::sort(equation.entries);
  }

  // A velocity that is no unknown is that of the inlet, or zero on a wall.
  void add(Unknown unknown, double value, Equation& equation) const {
    if (exists(unknown)) {
      equation.entries.emplace_back(row_of(unknown), value);
    } else if (unknown.kind == 0 && unknown.cell[0] < 0) {
      equation.load -= value;
    }
  }

  // Minus the divergence, which is the transpose of the gradient.
  void add_continuity(Point cell, Equation& equation) const {
    for (int axis = 0; axis < 3; ++axis) {
      add({along(cell, axis, -1), axis}, 1, equation);
      add({cell, axis}, -1, equation);
    }
  }

  // Between a face and the next one along an axis. A wall beside a face is half a cell away, a face in the outlet has
  // half a cell around it, and no stress acts across the outlet.
  double conductance(Unknown face, int axis, int step) const {
    const Point next = along(face.cell, axis, step);
    if (next[0] == cells_.extents[0]) return 0;
    if (axis == face.kind) return viscosity(step > 0 ? next : face.cell);
    const double share = face.kind == 0 && face.cell[0] == cells_.extents[0] - 1 ? 0.5 : 1;
    return share * (cells_.contains(next) ? (viscosity(face.cell) + viscosity(next)) / 2 : 2 * viscosity(face.cell));
  }

  void add_momentum(Unknown face, Equation& equation) const {
    double diagonal = 0;
    for (int axis = 0; axis < 3; ++axis) {
      for (const int step : {-1, 1}) {
        const double link = conductance(face, axis, step);
        diagonal += link;
        add({along(face.cell, axis, step), face.kind}, -link, equation);
      }
    }
    add(face, diagonal, equation);
    add({face.cell, pressure}, -1, equation);
    add({along(face.cell, face.kind, 1), pressure}, 1, equation);
  }

  int side_;
  Grid cells_;
  RandomField viscosities_;
};

}  // namespace

HostCsr<double> stokes(Count rows, Count seed) {
  const Duct duct(rows, seed);
  HostCsr<double> a;
  duct.make_rows({0, duct.rows()}, a);
  a.rows = a.column_count = static_cast<Index>(duct.rows());
  return a;
}

// All layers have about the same entries, so equal rows are equal work.
RowModel stokes_by_rows(Count rows, Count seed) {
  const Duct duct(rows, seed);
  const auto blocks = [duct](const Communicator& ranks, int block_size) {
    return RowBlocks::balanced(ranks, duct.rows(), block_size, [](Count row) { return row * Duct::longest_row; });
  };
  const auto some = [duct](RowRange wanted) {
    HostRows<double> made;
    duct.make_rows(wanted, made);
    return made;
  };
  return {blocks, some, std::bind_front(&Duct::fields, duct), std::bind_front(&Duct::load, duct)};
}

}  // namespace krylane::models
