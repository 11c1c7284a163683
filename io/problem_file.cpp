// Stores a problem's arrays as Binsparse groups, from one rank or from several.
#include "io/problem_file.hpp"

#include "io/binsparse_writer.hpp"
#include "io/format_version.hpp"

namespace krylane {

void write_problem_file(const std::string& file, const ProblemData& data) {
  hdf5::Writer writer(file);
  mark_format(writer, "problem");
  binsparse::write(writer, "/A", data.a.local);
  if (data.b) binsparse::write(writer, "/b", *data.b, rows_of(data.a.local));
  if (data.guess) binsparse::write(writer, "/x0", *data.guess, columns_of(data.a.local));
  if (data.nodes.dimensions > 0) {
    writer.write("/coordinates", data.nodes.coordinates, data.nodes.dimensions);
    mark_coordinates(writer);
  }
  writer.commit();
}

void write_problem_file(const std::string& file, const models::GridMatrix& grid, Count seed,
                        const Communicator& ranks) {
  const RowRange own = grid.blocks(ranks).of(ranks.rank());
  SharedWriter writer(file, ranks);
  binsparse::write(writer, "/A", grid.some(own), ranks);
  binsparse::write(writer, "/b", random_vector(own, seed), ranks);
  if (grid.unknowns > 1) {
    const RowRange nodes{own.first / grid.unknowns, own.end / grid.unknowns};
    writer.write("/coordinates", transposed(grid.coordinates(nodes), nodes.size()), 3);
  }
  if (hdf5::Writer* first = writer.first()) {
    mark_format(*first, "problem");
    if (grid.unknowns > 1) mark_coordinates(*first);
    first->commit();
  }
}

}  // namespace krylane
