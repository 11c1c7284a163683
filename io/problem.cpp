#include "io/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/options.hpp"
#include "io/entries.hpp"
#include "io/input_files.hpp"

namespace krylane {
namespace {

// Paths in settings are absolute, and words are not.
bool is_path(const Setting<std::string>& setting) { return setting.value.starts_with('/'); }

Count all_rows(const MatrixPart& a) { return a.blocks ? a.blocks->rows() : rows_of(a.local); }
Count all_columns(const MatrixPart& a) { return a.blocks ? a.blocks->rows() : columns_of(a.local); }

// Those that this rank has of a vector of this length.
RowRange own_rows(const MatrixPart& a, Count length) { return a.blocks ? a.own : RowRange{0, length}; }

AnyVector read_named_vector(Setting<std::string>& setting, ProblemData& data, Count length,
                            const std::vector<std::string>& usual_names) {
  Location location = Location::parse(setting.value);
  AnyVector vector = read_vectors(location, length, own_rows(data.a, length), usual_names, data.notes);
  setting.value = location.text();
  return vector;
}

void require_square(const ProblemSettings& settings, const MatrixPart& a) {
  if (all_rows(a) == all_columns(a) && all_rows(a) > 0) return;
  throw InputError(fmt::format("{}: the matrix is {} by {}, but must be square and not empty", settings.name(),
                               all_rows(a), all_columns(a)));
}

MatrixPart shifted(const ProblemSettings& settings, MatrixPart a) {
  const Complex shift = settings.diagonal_shift.value;
  if (is_zero(shift)) return a;
  require_square(settings, a);
  if (shift.im != 0) a.local = promote<Complex>(std::move(a.local));
  const auto add = [&]<class T>(HostCsr<T>& matrix) {
    matrix = add_to_diagonal(matrix, scalar_from<T>(shift));
    require_finite(settings.name() + " with problem.diagonal_shift", matrix, a.own.first);
  };
  std::visit(add, a.local);
  return a;
}

// From left to right, so that the bits do not depend on the ranks.
AnyVector times_ones(const ProblemSettings& settings, const MatrixPart& a) {
  const auto row_sums = [&]<class T>(const HostCsr<T>& local) {
    const HostCoupling<T> coupling{promote<T>(a.nonlocal), a.ghosts};
    std::vector<T> sums(local.rows);
    for (Index i = 0; i < local.rows; ++i) {
      for_each_in_row(local, coupling, a.own.first, i, [&](Count, T value) { sums[i] += value; });
    }
    require_finite(settings.name() + " times ones", sums, own_rows(a, local.rows));
    return AnyVector(std::move(sums));
  };
  return std::visit(row_sums, a.local);
}

// Leaves `rhs` at auto if the file holds nothing that could be b.
void find_stored_rhs(ProblemSettings& settings, const Location& matrix, Count rows) {
  if (const auto b = find_beside(matrix, "b")) {
    settings.rhs.value = b->text();
    return;
  }
  std::vector<std::string> others = list_vectors(matrix.file, rows);
  std::erase_if(others, [&](const std::string& path) {
    const Location null_space = Location::parse(settings.nullspace.value);
    return path.ends_with("/x0") || path == matrix.path || (null_space.file == matrix.file && null_space.path == path);
  });
  if (others.empty()) return;
  throw InputError(fmt::format(
      "{0}: holds no b, but other vectors of length {1}: {2}; name one, as in --rhs {0}:{3}, or set problem.rhs to "
      "ones, random or a_times_ones",
      matrix.file, rows, fmt::join(others, ", "), others.front()));
}

std::optional<AnyVector> make_rhs(ProblemSettings& settings, ProblemData& data) {
  const std::string& rhs = settings.rhs.value;
  const RowRange rows = own_rows(data.a, all_rows(data.a));
  if (rhs == "auto") return std::nullopt;
  if (rhs == "ones") return std::vector<double>(rows.size(), 1);
  if (rhs == "random") return random_vector(rows, settings.generate.seed.value);
  if (rhs == "a_times_ones") return times_ones(settings, data.a);
  return read_named_vector(settings.rhs, data, all_rows(data.a), {"b"});
}

ProblemData with_vectors(ProblemSettings& settings, MatrixPart a, Notes notes) {
  ProblemData data{std::move(a), {}, {}, {}, std::move(notes)};
  const Count columns = all_columns(data.a);
  if (settings.nullspace.value == "constant")
    data.null_vectors = std::vector<double>(own_rows(data.a, columns).size(), 1);
  if (is_path(settings.nullspace))
    data.null_vectors = read_named_vector(settings.nullspace, data, columns, {"nullspace"});
  if (settings.rhs.value == "auto" && settings.is_generated()) settings.rhs.value = "random";
  if (settings.rhs.value == "auto") find_stored_rhs(settings, Location::parse(settings.matrix.value), all_rows(data.a));
  data.b = make_rhs(settings, data);
  if (is_path(settings.guess)) data.guess = read_named_vector(settings.guess, data, columns, {"x", "x0"});
  return data;
}

std::optional<MatrixPart> generate_own_rows(const ModelSettings& settings, const Communicator& ranks) {
  const auto grid = grid_model(settings);
  if (!grid) return std::nullopt;
  RowBlocks blocks = grid->blocks(ranks);
  const RowRange own = blocks.of(ranks.rank());
  return MatrixPart::of(split_rows(grid->some(own), own), std::move(blocks), ranks.rank());
}

template <class T>
System<T> system_of(MatrixPart a, AnyVector b, AnyVector guess, AnyVector null_vectors) {
  return {promote<T>(std::move(a.local)),
          promote<T>(std::move(b)),
          promote<T>(std::move(guess)),
          promote<T>(std::move(null_vectors)),
          {promote<T>(std::move(a.nonlocal)), std::move(a.ghosts)}};
}

}  // namespace

std::vector<std::string> ProblemSettings::files() const {
  std::vector<std::string> found;
  for (const auto* setting : {&matrix, &rhs, &guess, &nullspace}) {
    if (is_path(*setting)) found.push_back(Location::parse(setting->value).file);
  }
  return found;
}

Options options(ProblemSettings& settings) {
  Options table = options(settings.generate);
  table.insert(table.begin(), path("problem.matrix", settings.matrix, {},
                                   "FILE or FILE:/group, in Binsparse HDF5 or Matrix Market, which may be gzipped."));
  table.insert(
      table.end(),
      {path("problem.rhs", settings.rhs, {"auto", "ones", "random", "a_times_ones"},
            "b, as FILE or FILE:/path: n values, or n by k for k right-hand sides. auto takes the b stored "
            "with the matrix, or else a_times_ones with a warning; for a model problem it is random."),
       path("problem.guess", settings.guess, {"zero"},
            "The first x, as FILE or FILE:/path: one for all right-hand sides, or one for each. An earlier "
            "result file works."),
       complex_number("problem.diagonal_shift", settings.diagonal_shift, "Adds this times I to A."),
       path("problem.nullspace", settings.nullspace, {"none", "constant"},
            "Vectors that a singular A maps to zero: n values or n by k, as FILE or FILE:/path. They are "
            "projected out of b and x."),
       choice("problem.partition", settings.partition,
              "How several ranks share A. rows gives each a block of consecutive rows, with about equal entries. "
              "metis renumbers A first so that the blocks share few entries, and needs all of A on rank 0.")});
  return table;
}

AnyMatrix read_problem_matrix(ProblemSettings& settings, Notes& notes) {
  if (settings.is_generated()) return shifted(settings, {generate_matrix(settings.generate)}).local;
  Location location = Location::parse(settings.matrix.value);
  AnyMatrix a = read_matrix(location, notes);
  settings.matrix.value = location.text();
  return shifted(settings, {std::move(a)}).local;
}

ProblemData read_problem(ProblemSettings& settings) {
  Notes notes;
  AnyMatrix a = read_problem_matrix(settings, notes);
  return with_vectors(settings, {std::move(a)}, std::move(notes));
}

std::optional<ProblemData> read_own_part(ProblemSettings& settings, const Communicator& ranks) {
  Notes notes;
  Location location = Location::parse(settings.matrix.value);
  auto a =
      settings.is_generated() ? generate_own_rows(settings.generate, ranks) : read_own_rows(location, ranks, notes);
  if (!a) return std::nullopt;
  settings.matrix.value = location.text();
  return with_vectors(settings, shifted(settings, *std::move(a)), std::move(notes));
}

AnySystem make_system(ProblemData data, ProblemSettings& settings, std::vector<std::string>& warnings,
                      bool as_complex) {
  require_square(settings, data.a);
  if (!data.b) {
    settings.rhs.value = "a_times_ones";
    warnings.emplace_back(
        "no right-hand side was given or stored, so b was made up as A times ones; give one with --rhs");
  }
  AnyVector b = data.b ? std::move(*data.b) : times_ones(settings, data.a);
  AnyVector guess = std::move(data.guess).value_or(AnyVector());
  AnyVector null_vectors = std::move(data.null_vectors).value_or(AnyVector());
  if (const Index rows = rows_of(data.a.local); size_of(guess) > rows && size_of(guess) != size_of(b)) {
    throw InputError(fmt::format("{}: holds {} guesses, but b has {} column{}; give one guess, or one for each",
                                 settings.guess.value, size_of(guess) / rows, size_of(b) / rows,
                                 size_of(b) == rows ? "" : "s"));
  }
  if (as_complex || data.a.local.index() + b.index() + guess.index() + null_vectors.index() > 0) {
    return system_of<Complex>(std::move(data.a), std::move(b), std::move(guess), std::move(null_vectors));
  }
  return system_of<double>(std::move(data.a), std::move(b), std::move(guess), std::move(null_vectors));
}

}  // namespace krylane
