// Reads or generates A, b, the guess, the null space and the nodes, and checks that they make a system.
#include "io/problem.hpp"

#include <fmt/format.h>

#include "core/options.hpp"
#include "core/text.hpp"
#include "io/input/entries.hpp"
#include "io/input/input_files.hpp"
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

std::optional<MatrixPart> generate_own_rows(const ModelSettings& settings, const Communicator& ranks, int block_size) {
  const auto grid = grid_model(settings);
  if (!grid) return std::nullopt;
  RowBlocks blocks = grid->blocks(ranks, block_size);
  const RowRange own = blocks.of(ranks.rank());
  return MatrixPart::of(split_rows(grid->some(own), own), std::move(blocks), ranks.rank());
}

// Completes the settings' paths as it goes.
class ProblemReader {
 public:
  ProblemReader(ProblemSettings& settings, SourceCache* cache, Communicator ranks = {})
      : settings_(settings), cache_(cache), ranks_(std::move(ranks)), files_(settings.hints) {}

  void read_matrix() {
    take_matrix(&SourceCache::whole, [this] { return read_whole_source(); });
  }

  // The blocks of a term would differ from those of A.
  bool read_own_rows() {
    return settings_.terms.empty() && take_matrix(&SourceCache::own_rows, [this] { return read_own_source(0); });
  }

  void read_vectors(StoredGuess stored_guess) {
    const Count columns = data_.a.all_columns();
    if (std::holds_alternative<HostCsr<Complex>>(data_.a.local)) files_.expect_complex_vectors();
    if (settings_.nullspace.value == "constant")
      data_.null_vectors = std::vector<double>(own_rows(data_.a, columns).size(), 1);
    if (is_path(settings_.nullspace)) data_.null_vectors = read_named(settings_.nullspace, columns, {"nullspace"});
    if (settings_.rhs.value == "auto" && settings_.is_generated()) settings_.rhs.value = "random";
    if (settings_.rhs.value == "auto") find_stored_rhs();
    data_.b = make_rhs();
    if (const auto guess = settings_.guess.given() ? std::nullopt : files_.find_beside(matrix_, "x0")) {
      if (stored_guess == StoredGuess::take) {
        settings_.guess.value = guess->text();
      } else {
        data_.notes.push_back("x started from zero; to start from the stored x0, set problem.guess to " +
                              guess->text());
      }
    }
    if (is_path(settings_.guess)) data_.guess = read_named(settings_.guess, columns, {"x", "x0"});
  }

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

  ProblemData take() { return std::move(data_); }

 private:
  // What looks like a lost file may be a misspelt word.
  void require_file(const Setting<std::string>& setting) const {
    try {
      if (const std::string file = Location::parse(setting.value).file; !is_stream(file)) require_readable(file);
    } catch (const InputError& error) {
      const Options table = options(settings_);
      const Option& option = *std::ranges::find(table, &setting.origin, &Option::origin);
      throw InputError(fmt::format("{}; it is named in {}, as {}, which takes {}", error.what(), setting.origin,
                                   option.key, option.allowed.text()));
    }
  }

  AnyMatrix read_named_matrix(const Setting<std::string>& setting, Location& location, Notes& notes) {
    require_file(setting);
    location = Location::parse(setting.value);
    return files_.read_matrix(location, notes);
  }

  std::optional<MatrixSource> read_whole_source() {
    MatrixSource source;
    source.a.local = settings_.is_generated() ? generate_matrix(settings_.generate)
                                              : read_named_matrix(settings_.matrix, source.location, source.notes);
    for (const auto& [name, term] : settings_.terms) {
      auto& [matrix, location] = source.terms.emplace_back();
      matrix = read_named_matrix(term.matrix, location, source.notes);
    }
    return source;
  }

  std::optional<MatrixSource> read_own_source(int block_size) {
    Location location = Location::parse(settings_.matrix.value);
    Notes notes;
    auto a = settings_.is_generated() ? generate_own_rows(settings_.generate, ranks_, block_size)
                                      : files_.read_own_rows(location, ranks_, block_size, notes);
    if (!a) return std::nullopt;
    return MatrixSource{*std::move(a), location, {}, notes};
  }

  bool take_matrix(SourceCache::Entry SourceCache::* kind, const std::function<std::optional<MatrixSource>()>& read) {
    SourceCache::Entry unkept;
    auto& [named, source] = cache_ != nullptr ? cache_->*kind : unkept;
    if (!source || named != settings_.source()) {
      source.reset();
      named = settings_.source();
      source = read();
    }
    if (!source) return false;
    data_.notes = source->notes;
    matrix_ = source->location;
    settings_.matrix.value = matrix_.text();
    auto stored = source->terms.begin();
    for (auto& [name, term] : settings_.terms) term.matrix.value = stored++->second.text();
    data_.a = add_terms(*source, settings_, cache_ != nullptr);
    return true;
  }

  AnyVector read_named(Setting<std::string>& setting, Count length, const std::vector<std::string>& usual_names) {
    require_file(setting);
    Location location = Location::parse(setting.value);
    AnyVector vector = files_.read_vectors(location, length, own_rows(data_.a, length), usual_names, data_.notes);
    if (is_stream(location.file) && location.text() == matrix_.text())
      throw InputError(location.file + ": is named both for the matrix and for a vector, but holds only one of them");
    setting.value = location.text();
    return vector;
  }

  // The blocks suit the usual sizes from the start, so the matrix is seldom read again. Such blocks are not cached.
  void keep_nodes_whole(int block_size) {
    if (block_size == 0 || !data_.a.blocks || data_.a.blocks->has_whole_nodes(block_size)) return;
    if (cache_ != nullptr) cache_->own_rows = {};
    data_.a = {};
    if (std::optional<MatrixSource> source = read_own_source(block_size))
      data_.a = add_terms(*source, settings_, false);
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
      } else if (const auto stored = files_.find_beside(matrix_, "coordinates")) {
        take_coordinates(*stored);
      }
    });
    if (fault) data_.notes.push_back(fmt::format("the stored coordinates were not used: {}", fault->what()));
  }

  // Leaves `rhs` at auto if the file holds nothing that could be b.
  void find_stored_rhs() {
    if (const auto b = files_.find_beside(matrix_, "b")) {
      settings_.rhs.value = b->text();
      return;
    }
    std::vector<std::string> others = files_.list_vectors(matrix_.file, data_.a.all_rows());
    const auto names = [&](const Setting<std::string>& setting, const std::string& path) {
      return setting.value == Location{matrix_.file, path}.text();
    };
    std::erase_if(others, [&](const std::string& path) {
      return path.ends_with("/x0") || path.ends_with("/coordinates") || path == matrix_.path ||
             names(settings_.nullspace, path) || names(settings_.near_nullspace, path) ||
             names(settings_.coordinates, path);
    });
    if (others.empty()) return;
    throw InputError(fmt::format(
        "{0}: holds no b, but other vectors of length {1}: {2}; name one, as in --rhs {0}:{3}, or set problem.rhs to "
        "ones, random or a_times_ones",
        matrix_.file, data_.a.all_rows(), listed(others), others.front()));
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
  SourceCache* cache_;
  Communicator ranks_;
  InputFiles files_;
  Location matrix_;
  ProblemData data_;
};

// It is complex if any part is.
AnySystem system_of(ProblemData data, bool as_complex) {
  const std::array vectors{&data.b, &data.guess, &data.null_vectors, &data.near_null_vectors};
  const auto make = [&]<class T>(T /*tag*/) -> AnySystem {
    const auto take = [](std::optional<AnyVector>& vector) {
      return promote<T>(std::move(vector).value_or(AnyVector()));
    };
    return System<T>{promote<T>(std::move(data.a.local)),
                     take(data.b),
                     take(data.guess),
                     take(data.null_vectors),
                     {promote<T>(std::move(data.a.nonlocal)), std::move(data.a.ghosts)},
                     std::move(data.nodes),
                     take(data.near_null_vectors)};
  };
  const auto is_complex_vector = [](const auto* vector) { return *vector && (*vector)->index() == 1; };
  return as_complex || data.a.local.index() == 1 || std::ranges::any_of(vectors, is_complex_vector) ? make(Complex{})
                                                                                                    : make(0.0);
}

}  // namespace

AnySystem read_problem_matrix(ProblemSettings& settings, Notes& notes) {
  ProblemReader reader(settings, nullptr);
  reader.read_matrix();
  reader.read_nodes();
  ProblemData data = reader.take();
  notes = std::move(data.notes);
  return system_of(std::move(data), false);
}

ProblemData read_problem(ProblemSettings& settings, StoredGuess stored_guess, SourceCache* cache) {
  ProblemReader reader(settings, cache);
  reader.read_matrix();
  reader.read_nodes();
  reader.read_vectors(stored_guess);
  return reader.take();
}

std::optional<ProblemData> read_own_part(ProblemSettings& settings, const Communicator& ranks, SourceCache* cache) {
  ProblemReader reader(settings, cache, ranks);
  if (!reader.read_own_rows()) return std::nullopt;
  reader.read_nodes();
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
