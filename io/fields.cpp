// Finds a problem's fields, and checks that they are whole numbers from 0.
#include "io/fields.hpp"

#include <fmt/format.h>

#include "core/numbers.hpp"

namespace krylane {
namespace {

// Files often store them as floats, and a complex build of PETSc has no other vectors than complex ones.
std::vector<Index> read_fields_at(Location& location, InputFiles& files, Count length, RowRange rows, Notes& notes) {
  const AnyVector stored = files.read_vector(location, length, rows, {"fields"}, "problem.fields", notes);
  std::vector<Index> fields;
  fields.reserve(rows.size());
  const auto take = [&](Complex value) {
    if (value.im != 0 || value.re < 0 || value.re > index_limit || value.re != std::floor(value.re)) {
      throw InputError(fmt::format("{}: row {} (counted from 1) is {}, but a field is a whole number from 0 to {}",
                                   location.text(), rows.first + std::ssize(fields) + 1, format_scalar(value),
                                   index_limit));
    }
    fields.push_back(static_cast<Index>(value.re));
  };
  std::visit([&](const auto& values) { std::ranges::for_each(values, take); }, stored);
  return fields;
}

// Simulations also keep groups and tables of their own under this name.
std::vector<Index> find_fields(InputFiles& files, const Location& matrix, Count length, RowRange rows,
                               Notes& notes) try {
  std::optional<Location> stored = files.find_beside(matrix, "fields");
  if (!stored) return {};
  if (files.is_vector(*stored)) return read_fields_at(*stored, files, length, rows, notes);
  notes.push_back(stored->text() + " was not used as problem.fields, since it is not a vector of numbers");
  return {};
} catch (const InputError& error) {
  throw InputError(fmt::format("{}; to go without the stored fields, set problem.fields to none", error.what()));
}

}  // namespace

std::vector<Index> read_fields(ProblemSettings& settings, InputFiles& files, const Location& matrix, Count length,
                               RowRange rows, Notes& notes) {
  if (settings.fields.value == "none") return {};
  if (!is_path(settings.fields)) {
    if (!settings.is_generated()) return find_fields(files, matrix, length, rows, notes);
    const auto model = row_model(settings.generate);
    return model && model->fields ? model->fields(rows) : std::vector<Index>();
  }
  require_named_file(settings.fields, "problem.fields", "auto, none or a path");
  Location location = Location::parse(settings.fields.value);
  std::vector<Index> fields = read_fields_at(location, files, length, rows, notes);
  settings.fields.value = location.text();
  return fields;
}

}  // namespace krylane
