// Stores a problem's arrays as Binsparse groups, from one rank or from several.
#include "io/problem_file.hpp"

#include "io/binsparse_writer.hpp"
#include "io/format_version.hpp"

namespace krylane {

ProblemContents write_problem_file(const std::string& file, const ProblemData& data) {
  const AnyMatrix& a = data.a.local;
  ProblemContents contents{rows_of(a), columns_of(a), std::visit([](const auto& typed) { return typed.nnz(); }, a)};
  const auto path_for = [&](const char* name) { return "/" + contents.beside.emplace_back(name); };
  hdf5::Writer writer(file);
  mark_format(writer, "problem");
  binsparse::write(writer, "/A", a);
  if (data.b) binsparse::write(writer, path_for("b"), *data.b, rows_of(a));
  if (data.guess) binsparse::write(writer, path_for("x0"), *data.guess, columns_of(a));
  if (data.nodes.dimensions > 0) {
    writer.write(path_for("coordinates"), data.nodes.coordinates, data.nodes.dimensions);
    mark_dataset(writer, "/coordinates");
  }
  if (!data.fields.empty()) {
    writer.write(path_for("fields"), data.fields);
    mark_dataset(writer, "/fields");
  }
  writer.commit();
  return contents;
}

ProblemContents write_problem_file(const std::string& file, const ModelSettings& settings, const RowModel& model,
                                   const Communicator& ranks) {
  const RowBlocks blocks = model.blocks(ranks, 0);
  const RowRange own = blocks.of(ranks.rank());
  HostRows<double> rows = model.some(own);
  ProblemContents contents{blocks.rows(), blocks.rows(), ranks.all_reduce<Count>(rows.starts.back()), {"b"}};
  SharedWriter writer(file, ranks);
  const auto write_plain = [&](const char* name, auto values, std::size_t width) {
    const std::string path = "/" + contents.beside.emplace_back(name);
    writer.write(path, std::move(values), width);
    if (hdf5::Writer* first = writer.first()) mark_dataset(*first, path);
  };
  binsparse::write(writer, "/A", std::move(rows), ranks);
  binsparse::write(writer, "/b", model.load ? model.load(own) : random_vector(own, settings.seed.value), ranks);
  if (const auto grid = grid_model(settings); grid && grid->unknowns > 1) {
    const RowRange nodes{own.first / grid->unknowns, own.end / grid->unknowns};
    write_plain("coordinates", transposed(grid->coordinates(nodes), nodes.size()), 3);
  }
  if (model.fields) write_plain("fields", model.fields(own), 1);
  if (hdf5::Writer* first = writer.first()) {
    mark_format(*first, "problem");
    first->commit();
  }
  return contents;
}

}  // namespace krylane
