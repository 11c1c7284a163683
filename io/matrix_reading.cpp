// Takes A and the preconditioning matrix from the cache or from their files, and has their terms added.
#include "io/matrix_reading.hpp"

#include <fmt/format.h>

#include "io/hdf5_reader.hpp"

namespace krylane {

SourceCache::Entry& MatrixReading::entry(SourceCache::Entry SourceCache::* kind, const MatrixSettings& named,
                                         const Read& read) {
  SourceCache::Entry& found = cache_ != nullptr ? cache_->*kind : unkept_;
  if (!found.source || found.named != named.source()) {
    found = {named.source(), std::nullopt};
    found.source = read();
  }
  return found;
}

MatrixPart MatrixReading::sum_of(MatrixSource& source, MatrixSettings& named) {
  std::ranges::copy(source.notes, std::back_inserter(notes_));
  named.matrix.value = source.location.text();
  auto stored = source.terms.begin();
  for (auto& [name, term] : named.terms) term.matrix.value = stored++->second.text();
  MatrixPart sum = add_terms(source, named, cache_ != nullptr);
  unkept_ = {};
  return sum;
}

MatrixSource MatrixReading::read_whole(const MatrixSettings& named) {
  MatrixSource source;
  const auto read = [&](const Setting<std::string>& setting, Location& location) {
    location = Location::parse(setting.value);
    return files_.read_matrix(location, source.notes);
  };
  for (const auto& [name, term] : named.terms)
    require_named_file(term.matrix, fmt::format("{}.{}.matrix", named.terms_key, name), "a path");
  source.a.local = named.is_generated() ? generate_matrix(named.generate) : read(named.matrix, source.location);
  for (const auto& [name, term] : named.terms) {
    auto& [matrix, location] = source.terms.emplace_back();
    matrix = read(term.matrix, location);
  }
  return source;
}

std::optional<MatrixSource> MatrixReading::read_own_rows(int block_size) {
  Location location = Location::parse(settings_.matrix.value);
  Notes notes;
  std::optional<MatrixPart> a;
  if (!settings_.is_generated()) {
    a = files_.read_own_rows(location, ranks_, block_size, notes);
  } else if (const auto model = row_model(settings_.generate)) {
    RowBlocks blocks = model->blocks(ranks_, block_size);
    const RowRange own = blocks.of(ranks_.rank());
    a = MatrixPart::of(split_rows(model->some(own), own), std::move(blocks), ranks_.rank());
  }
  if (!a) return std::nullopt;
  return MatrixSource{*std::move(a), location, {}, notes};
}

std::optional<MatrixPart> MatrixReading::take_a(SourceCache::Entry SourceCache::* kind, const Read& read) {
  std::optional<MatrixSource>& source = entry(kind, settings_, read).source;
  if (!source) return std::nullopt;
  location_ = source->location;
  return sum_of(*source, settings_);
}

MatrixPart MatrixReading::whole_a() {
  const auto read = [this] {
    if (!settings_.is_generated()) require_named_file(settings_.matrix, "problem.matrix", "a path");
    return read_whole(settings_);
  };
  return take_a(&SourceCache::whole, read).value_or(MatrixPart());
}

// The blocks of a term would differ from those of its matrix.
std::optional<MatrixPart> MatrixReading::own_rows_of_a() {
  if (settings_.has_terms()) return std::nullopt;
  if (is_path(settings_.preconditioning_matrix) &&
      !ranks_.all(hdf5::is_hdf5_file(Location::parse(settings_.preconditioning_matrix.value).file))) {
    return std::nullopt;
  }
  return take_a(&SourceCache::own_rows, [this] { return read_own_rows(0); });
}

void MatrixReading::split_anew(MatrixPart& a, int block_size) {
  if (cache_ != nullptr) cache_->own_rows = {};
  a = {};
  if (std::optional<MatrixSource> source = read_own_rows(block_size)) a = add_terms(*source, settings_, false);
}

void MatrixReading::require_shape_of(const MatrixPart& a, const Location& location, Count rows, Count columns) const {
  if (rows == a.all_rows() && columns == a.all_columns()) return;
  throw InputError(
      fmt::format("{}: is {} by {}, but problem.preconditioning_matrix must have the shape of {}, which is {} by {}",
                  location.text(), rows, columns, settings_.name(), a.all_rows(), a.all_columns()));
}

std::optional<MatrixPart> MatrixReading::own_preconditioning_rows(const MatrixPart& a, const RowBlocks& blocks) {
  Location location = Location::parse(settings_.preconditioning_matrix.value);
  if (const Item item = files_.find_matrix(location); item.is_sparse && item.shape.size() == 2)
    require_shape_of(a, location, item.shape[0], item.shape[1]);
  std::optional<MatrixPart> p = files_.read_own_rows(location, ranks_, blocks, notes_);
  if (p) settings_.preconditioning_matrix.value = location.text();
  return p;
}

std::optional<MatrixPart> MatrixReading::preconditioning_matrix(const MatrixPart& a) {
  if (a.blocks) return own_preconditioning_rows(a, *a.blocks);
  MatrixSettings named = settings_.preconditioning();
  require_named_file(named.matrix, "problem.preconditioning_matrix", "none or a path");
  std::optional<MatrixSource>& source =
      entry(&SourceCache::preconditioning, named, [&] { return read_whole(named); }).source;
  if (!source) return std::nullopt;
  require_shape_of(a, source->location, source->a.all_rows(), source->a.all_columns());
  MatrixPart p = sum_of(*source, named);
  settings_.preconditioning_matrix = named.matrix;
  settings_.preconditioning_terms = named.terms;
  return p;
}

}  // namespace krylane
