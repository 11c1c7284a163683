// Gathers A, b, the guess, the null space and the preconditioner's hints, and checks that they make a system.
#include "io/problem.hpp"

#include <fmt/format.h>

#include "core/options.hpp"
#include "core/text.hpp"
#include "io/fields.hpp"
#include "io/input/entries.hpp"
#include "io/matrix_reading.hpp"
#include "io/named_file.hpp"
#include "io/node_size.hpp"

namespace krylane {
namespace {

// Those that this rank has of a vector of this length.
RowRange own_rows(const MatrixPart& a, Count length) { return a.blocks ? a.own : RowRange{0, length}; }

// From left to right, so that the bits do not depend on the ranks.
AnyVector times_ones(const ProblemSettings& settings, const MatrixPart& a) {
  const auto row_sums = [&]<class T>(const HostCsr<T>& local) {
    const HostOffDiagonal<T> off_diagonal{promote<T>(a.nonlocal), a.ghosts};
    std::vector<T> sums(local.rows);
    for (Index i = 0; i < local.rows; ++i) {
      for_each_in_row(local, off_diagonal, a.own.first, i, [&](Count, T value) { sums[i] += value; });
    }
    require_finite(settings.name() + " times ones", sums, own_rows(a, local.rows));
    return AnyVector(std::move(sums));
  };
  return std::visit(row_sums, a.local);
}

// Completes the settings' paths as it goes.
class ProblemReader {
 public:
  ProblemReader(ProblemSettings& settings, SourceCache* cache, Communicator ranks = {})
      : settings_(settings),
        ranks_(std::move(ranks)),
        files_(settings.hints),
        matrices_(settings, files_, ranks_, cache, data_.notes) {}

  void read_matrix() { data_.a = matrices_.whole_a(); }

  bool read_own_rows() {
    std::optional<MatrixPart> a = matrices_.own_rows_of_a();
    if (!a) return false;
    data_.a = *std::move(a);
    return true;
  }

  // All that only the preconditioner uses. False if the preconditioning matrix cannot be read by rows as A was.
  bool read_hints() {
    read_nodes();
    if (std::holds_alternative<HostCsr<Complex>>(data_.a.local)) files_.expect_complex_vectors();
    const Count rows = data_.a.all_rows();
    data_.fields = read_fields(settings_, files_, matrix(), rows, own_rows(data_.a, rows), data_.notes);
    if (!is_path(settings_.preconditioning_matrix)) return true;
    data_.preconditioning_matrix = matrices_.preconditioning_matrix(data_.a);
    return data_.preconditioning_matrix.has_value();
  }

  void read_vectors(StoredGuess stored_guess) {
    const Count columns = data_.a.all_columns();
    if (settings_.nullspace.value == "constant")
      data_.null_vectors = std::vector<double>(own_rows(data_.a, columns).size(), 1);
    if (is_path(settings_.nullspace)) data_.null_vectors = read_named(settings_.nullspace, columns, {"nullspace"});
    if (settings_.rhs.value == "auto") settings_.is_generated() ? find_model_rhs() : find_stored_rhs();
    if (!data_.b) data_.b = make_rhs();
    if (const auto guess = settings_.guess.given() ? std::nullopt : files_.find_beside(matrix(), "x0")) {
      if (stored_guess == StoredGuess::take) {
        settings_.guess.value = guess->text();
      } else {
        data_.notes.push_back("x started from zero; to start from the stored x0, set problem.guess to " +
                              guess->text());
      }
    }
    if (is_path(settings_.guess)) data_.guess = read_named(settings_.guess, columns, {"x", "x0"});
  }

  // For one who only looks at A, a b that cannot be read is no error.
  Count count_right_hand_sides() {
    Setting<std::string>& rhs = settings_.rhs;
    if (rhs.value == "auto" && !settings_.is_generated()) {
      if (const auto b = files_.find_beside(matrix(), "b")) rhs.value = b->text();
    }
    const Count rows = data_.a.all_rows();
    if (!is_path(rhs) || rows == 0) return 1;
    try {
      return std::visit([](const auto& b) { return std::ssize(b); }, read_named(rhs, rows, {"b"})) / rows;
    } catch (const InputError& error) {
      data_.notes.push_back(std::string("the plan is for one right-hand side, since b cannot be used: ") +
                            error.what());
      return 1;
    }
  }

  ProblemData take() { return std::move(data_); }

 private:
  const Location& matrix() const { return matrices_.location(); }

  // It may move the edges of the ranks' blocks, and so comes before the vectors.
  void read_nodes() {
    const Count rows = data_.a.all_rows();
    data_.nodes.block_size = settings_.block_size.value.value_or(0);
    if (data_.nodes.block_size > 0 && rows % data_.nodes.block_size != 0) {
      throw InputError(fmt::format("{}: problem.block_size is {}, which does not divide the {} rows of {}",
                                   settings_.block_size.origin, data_.nodes.block_size, rows, settings_.name()));
    }
    keep_nodes_whole(data_.a.blocks && data_.nodes.block_size == 0 ? found_block_size() : data_.nodes.block_size);
    if (is_path(settings_.coordinates)) {
      require_file(settings_.coordinates);
      take_coordinates(Location::parse(settings_.coordinates.value));
    } else if (settings_.coordinates.value == "auto") {
      find_coordinates();
    }
    if (is_path(settings_.near_nullspace))
      data_.near_null_vectors = read_named(settings_.near_nullspace, rows, {"near_nullspace", "rigid_modes"});
  }

  void require_file(const Setting<std::string>& setting) const {
    const Options table = options(settings_);
    const Option& option = *std::ranges::find(table, &setting.origin, &Option::origin);
    require_named_file(setting, option.key, option.allowed.text());
  }

  AnyVector read_named(Setting<std::string>& setting, Count length, const std::vector<std::string>& usual_names) {
    require_file(setting);
    Location location = Location::parse(setting.value);
    AnyVector vector = files_.read_vectors(location, length, own_rows(data_.a, length), usual_names, data_.notes);
    if (is_stream(location.file) && location.text() == matrix().text())
      throw InputError(location.file + ": is named both for the matrix and for a vector, but holds only one of them");
    setting.value = location.text();
    return vector;
  }

  // The blocks suit the usual sizes from the start, so the matrix is seldom read again.
  void keep_nodes_whole(int block_size) {
    if (block_size > 0 && data_.a.blocks && !data_.a.blocks->has_whole_nodes(block_size))
      matrices_.split_anew(data_.a, block_size);
  }

  int found_block_size() const {
    const MatrixPart& a = data_.a;
    const auto view = [](const AnyMatrix& part) {
      return std::visit([](const auto& typed) { return pattern_view(typed); }, part);
    };
    return node_size_of({view(a.local), view(a.nonlocal), {a.ghosts.data(), std::ssize(a.ghosts)}},
                        a.blocks.value_or(RowBlocks()), ranks_, ranks_.size());
  }

  // This rank's, of so many for the whole system.
  RowRange own_nodes(Count nodes) {
    const Count rows = data_.a.all_rows(), size = rows / nodes;
    keep_nodes_whole(static_cast<int>(size));
    const RowRange own = own_rows(data_.a, rows);
    return {own.first / size, own.end / size};
  }

  void take_coordinates(Location location) {
    const auto wanted = [&](Count nodes) {
      unknowns_at_node(location.text(), data_.a.all_rows(), nodes, data_.nodes.block_size);
      return own_nodes(nodes);
    };
    HostNodes found;
    ranks_.together([&] { found = files_.read_coordinates(location, wanted, data_.notes); });
    found.block_size = data_.nodes.block_size;
    data_.nodes = std::move(found);
    if (is_path(settings_.coordinates)) settings_.coordinates.value = location.text();
  }

  // Those that happen to lie in the file are only a help, so a solve goes on without them.
  void find_coordinates() {
    const auto fault = ranks_.catching<InputError>([&] {
      if (settings_.is_generated()) {
        const auto grid = grid_model(settings_.generate);
        if (grid && grid->unknowns == (data_.nodes.block_size == 0 ? 3 : data_.nodes.block_size) && grid->unknowns > 1)
          data_.nodes = {data_.nodes.block_size, 3, grid->coordinates(own_nodes(grid->grid.nodes()))};
      } else if (const auto stored = files_.find_beside(matrix(), "coordinates")) {
        take_coordinates(*stored);
      }
    });
    if (fault) data_.notes.push_back(fmt::format("the stored coordinates were not used: {}", fault->what()));
  }

  void find_model_rhs() {
    if (const auto model = row_model(settings_.generate); model && model->load) {
      data_.b = model->load(own_rows(data_.a, data_.a.all_rows()));
    } else {
      settings_.rhs.value = "random";
    }
  }

  // Leaves `rhs` at auto if the file holds nothing that could be b.
  void find_stored_rhs() {
    if (const auto b = files_.find_beside(matrix(), "b")) {
      settings_.rhs.value = b->text();
      return;
    }
    std::vector<std::string> others = files_.list_vectors(matrix().file, data_.a.all_rows());
    const auto names = [&](const Setting<std::string>& setting, const std::string& path) {
      return setting.value == Location{matrix().file, path}.text();
    };
    std::erase_if(others, [&](const std::string& path) {
      return path.ends_with("/x0") || path.ends_with("/coordinates") || path.ends_with("/fields") ||
             path == matrix().path || names(settings_.nullspace, path) || names(settings_.near_nullspace, path) ||
             names(settings_.coordinates, path) || names(settings_.fields, path);
    });
    if (others.empty()) return;
    throw InputError(fmt::format(
        "{0}: holds no b, but other vectors of length {1}: {2}; name one, as in --rhs {0}:{3}, or set problem.rhs to "
        "ones, random or a_times_ones",
        matrix().file, data_.a.all_rows(), listed(others), others.front()));
  }

  std::optional<AnyVector> make_rhs() {
    const std::string& rhs = settings_.rhs.value;
    const RowRange rows = own_rows(data_.a, data_.a.all_rows());
    if (rhs == "auto") return std::nullopt;
    if (rhs == "ones") return std::vector<double>(rows.size(), 1);
    if (rhs == "random") return random_vector(rows, settings_.generate.seed.value);
    if (rhs == "a_times_ones") return times_ones(settings_, data_.a);
    return read_named(settings_.rhs, data_.a.all_rows(), {"b"});
  }

  ProblemSettings& settings_;
  Communicator ranks_;
  InputFiles files_;
  ProblemData data_;
  MatrixReading matrices_;
};

// It is complex if any part is.
AnySystem system_of(ProblemData data, bool as_complex) {
  const std::array vectors{&data.b, &data.guess, &data.null_vectors, &data.near_null_vectors};
  const auto make = [&]<class T>(T /*tag*/) -> AnySystem {
    const auto take = [](std::optional<AnyVector>& vector) {
      return promote<T>(std::move(vector).value_or(AnyVector()));
    };
    const auto split = [](MatrixPart& part) {
      return HostDistCsr<T>{promote<T>(std::move(part.local)),
                            {promote<T>(std::move(part.nonlocal)), std::move(part.ghosts)}};
    };
    HostDistCsr<T> a = split(data.a);
    System<T> system{std::move(a.local),
                     take(data.b),
                     take(data.guess),
                     take(data.null_vectors),
                     std::move(a.off_diagonal),
                     std::move(data.nodes),
                     take(data.near_null_vectors),
                     std::move(data.fields)};
    if (data.preconditioning_matrix) system.preconditioning_matrix = split(*data.preconditioning_matrix);
    return system;
  };
  const auto is_complex_vector = [](const auto* vector) { return *vector && (*vector)->index() == 1; };
  const bool has_complex_matrix =
      data.a.local.index() == 1 || (data.preconditioning_matrix && data.preconditioning_matrix->local.index() == 1);
  return as_complex || has_complex_matrix || std::ranges::any_of(vectors, is_complex_vector) ? make(Complex{})
                                                                                             : make(0.0);
}

}  // namespace

AnySystem read_problem_matrix(ProblemSettings& settings, Notes& notes, Count& right_hand_sides) {
  ProblemReader reader(settings, nullptr);
  reader.read_matrix();
  reader.read_hints();
  right_hand_sides = reader.count_right_hand_sides();
  ProblemData data = reader.take();
  notes = std::move(data.notes);
  return system_of(std::move(data), false);
}

ProblemData read_problem(ProblemSettings& settings, StoredGuess stored_guess, SourceCache* cache) {
  ProblemReader reader(settings, cache);
  reader.read_matrix();
  reader.read_hints();
  reader.read_vectors(stored_guess);
  return reader.take();
}

std::optional<ProblemData> read_own_part(ProblemSettings& settings, const Communicator& ranks, SourceCache* cache) {
  ProblemReader reader(settings, cache, ranks);
  if (!reader.read_own_rows() || !reader.read_hints()) return std::nullopt;
  reader.read_vectors(StoredGuess::mention);
  return reader.take();
}

AnySystem make_system(ProblemData data, ProblemSettings& settings, std::vector<std::string>& warnings,
                      bool as_complex) {
  require_square(settings, data.a);
  if (!data.b) {
    settings.rhs.value = "a_times_ones";
    warnings.emplace_back(
        "no right-hand side was given or stored, so b was made up as A times ones; give one with --rhs");
  }
  if (!data.b) data.b = times_ones(settings, data.a);
  const Count rows = rows_of(data.a.local), of_b = size_of(*data.b), of_guess = data.guess ? size_of(*data.guess) : 0;
  if (of_guess > rows && of_guess != of_b) {
    throw InputError(fmt::format("{}: holds {} guesses, but b has {} column{}; give one guess, or one for each",
                                 settings.guess.value, of_guess / rows, of_b / rows, of_b == rows ? "" : "s"));
  }
  return system_of(std::move(data), as_complex);
}

}  // namespace krylane
