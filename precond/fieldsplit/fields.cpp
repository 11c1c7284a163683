// Finds the multipliers by their diagonal, numbers each field across the ranks, and filters rows by field.
#include "precond/fieldsplit/fields.hpp"

#include <bit>

#include "comm/reductions.hpp"
#include "formats/spgemm/dist_spgemm.hpp"
#include "formats/submatrix.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

struct FieldCensus {
  std::uint64_t present = 0;  // a bit for each field
  std::uint64_t with_zeros = 0;
  Count rows = 0;
  Count zeros = 0;
  Count negatives = 0;

  KRYLANE_ANYWHERE FieldCensus operator+(FieldCensus other) const {
    return {present | other.present, with_zeros | other.with_zeros, rows + other.rows, zeros + other.zeros,
            negatives + other.negatives};
  }
};

// The fields with zeros on the diagonal, or else the last.
std::uint64_t multipliers_among(const FieldCensus& found) {
  if (std::has_single_bit(found.present)) {
    throw InputError("problem.fields: all " + std::to_string(found.rows) + " rows are in field " +
                     std::to_string(std::countr_zero(found.present)) + ", but fieldsplit needs at least two fields");
  }
  return found.with_zeros != 0 ? found.with_zeros : std::bit_floor(found.present);
}

}  // namespace

template <class T>
Buffer<Index> find_fields(Context& context, const DistCsr<T>& a, Span<const Index> given) {
  const Buffer<T> stored = diagonal_of(context, a.local);
  const Span<const T> diagonal = stored;
  const auto found = global_sum<FieldCensus>(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    const std::uint64_t bit = given.empty() ? 0 : std::uint64_t{1} << given[i];
    const bool is_null = is_zero(diagonal[i]);
    return FieldCensus{bit, is_null ? bit : 0, 1, is_null ? 1 : 0, real_part(diagonal[i]) < 0 ? 1 : 0};
  });
  const std::uint64_t multipliers = given.empty() ? 0 : multipliers_among(found);
  if (!given.empty() && found.zeros > 0) {
    const auto beside_zeros = global_sum<Count>(
        context, a.rows(), [=] KRYLANE_DEVICE(Index i) { return static_cast<Count>((multipliers >> given[i]) & 1); });
    if (2 * beside_zeros > 3 * found.zeros || beside_zeros == found.rows) {
      throw InputError(
          "problem.fields: the " + std::to_string(found.zeros) + " zeros of A's diagonal lie in fields that have " +
          std::to_string(beside_zeros) + " of the " + std::to_string(found.rows) +
          " rows, but they should make up a field of their own; check that the fields are in the order of A's rows");
    }
  }
  const Count marked = found.zeros > 0 ? found.zeros : found.negatives;
  if (given.empty() && (marked == 0 || marked == found.rows)) {
    throw InputError("fieldsplit needs two fields, but " + std::string(found.zeros == 0 ? "none" : "all") + " of the " +
                     std::to_string(found.rows) + " entries of A's diagonal are zero; give problem.fields");
  }
  // A stabilised multiplier has the other sign.
  const double sign = found.zeros > 0 ? 0 : 2 * found.negatives > found.rows ? 1 : -1;
  return tabulate<Index>(context, a.rows(), [=] KRYLANE_DEVICE(Index i) {
    if (!given.empty()) return static_cast<Index>((multipliers >> given[i]) & 1);
    return is_zero(diagonal[i]) || sign * real_part(diagonal[i]) > 0 ? 1 : 0;
  });
}

// Fills the places of this rank's rows, and returns the like with global numbers.
template <class T>
Buffer<Count> SplitMatrix<T>::number_own_rows(Span<const Index> fields, Count first_primal, Count first_multiplier) {
  const auto own = static_cast<Index>(fields.size());
  const Buffer<Index> counted = starts_of(context_, own, [=] KRYLANE_DEVICE(Index i) { return fields[i]; });
  const Span<const Index> before = counted;
  const Span<Index> places = places_;
  return tabulate<Count>(context_, own, [=] KRYLANE_DEVICE(Index i) {
    places[i] = fields[i] == 0 ? 2 * (i - before[i]) : 2 * before[i] + 1;
    return places[i] + 2 * (fields[i] == 0 ? first_primal : first_multiplier);
  });
}

namespace {

Buffer<Index> rows_of_field(Context& context, Span<const Index> fields, Index field) {
  return select(context, static_cast<Index>(fields.size()), [=] KRYLANE_DEVICE(Index i) { return fields[i] == field; });
}

}  // namespace

template <class T>
SplitMatrix<T>::SplitMatrix(Context& context, const DistCsr<T>& a, Span<const Index> fields)
    : context_(context), rows_{rows_of_field(context, fields, 0), rows_of_field(context, fields, 1)} {
  const Communicator& ranks = context.ranks();
  DistPattern nodes;
  whole_ = to_dist_blocks(context, a, 1, nodes);
  const GhostMap& map = *whole_.columns;
  narrow(2 * Count{map.with_ghosts()}, "places for the rows of fieldsplit");
  places_ = Buffer<Index>(context, map.with_ghosts());
  const std::array blocks{RowBlocks::of_sizes(ranks, rows_[0].size()), RowBlocks::of_sizes(ranks, rows_[1].size())};
  const Buffer<Count> numbers =
      number_own_rows(fields, blocks[0].of(ranks.rank()).first, blocks[1].of(ranks.rank()).first);

  std::vector<Count> of_ghosts(map.ghosts.size());
  if (!ranks.is_alone()) {
    Halo<Count> halo(context, map);
    context.download(of_ghosts.data(), halo.gather(numbers).data(), of_ghosts.size() * sizeof(Count));
  }
  std::array<std::vector<Count>, 2> ghosts;
  std::vector<Index> places(of_ghosts.size());
  std::ranges::transform(of_ghosts, places.begin(), [&](Count number) {
    const Count field = number % 2;
    ghosts.at(field).push_back(number / 2);
    return static_cast<Index>(2 * (rows_.at(field).size() + std::ssize(ghosts.at(field)) - 1) + field);
  });
  if (!places.empty()) context.upload(places_.data() + a.rows(), places.data(), places.size() * sizeof(Index));
  for (const Field field : {primal_field, multiplier_field})
    maps_.at(field) = std::make_shared<const GhostMap>(ranks, blocks.at(field), std::move(ghosts.at(field)));
}

template <class T>
DistBlockCsr<T> SplitMatrix<T>::block(Field of_rows, Field of_columns) const {
  const PatternView a = whole_.pattern->view();
  const Span<const T> all = *whole_.values;
  const Span<const Index> chosen = rows(of_rows), places = places_;
  const auto count = static_cast<Index>(chosen.size());
  const Index field = of_columns;
  Buffer<Index> starts = starts_of(context_, count, [=] KRYLANE_DEVICE(Index i) {
    Index length = 0;
    for (Index k = a.starts[chosen[i]]; k < a.starts[chosen[i] + 1]; ++k) length += (places[a.columns[k]] & 1) == field;
    return length;
  });
  Buffer<Index> columns(context_, starts.read(count));
  Buffer<T> values(context_, columns.size());
  const Span<const Index> start = starts;
  const Span<Index> column = columns;
  const Span<T> value = values;
  for_each(context_, count, [=] KRYLANE_DEVICE(Index i) {
    for (Index k = a.starts[chosen[i]], at = start[i]; k < a.starts[chosen[i] + 1]; ++k) {
      if ((places[a.columns[k]] & 1) != field) continue;
      column[at] = places[a.columns[k]] / 2;
      value[at++] = all[k];
    }
  });
  const SharedGhostMap& map = maps_.at(of_columns);
  return {{make_pattern(context_, map->with_ghosts(), std::move(starts), std::move(columns)), {}, std::move(values)},
          map};
}

// It is one product: the multipliers' whole rows, times -diag(scales) A01 stacked on the identity.
template <class T>
std::pair<BlockCsr<T>, std::vector<Count>> SplitMatrix<T>::schur_complement(const DistBlockCsr<T>& coupling,
                                                                            Span<const T> scales) const {
  const PatternView b = coupling.pattern->view();
  const Span<const T> of_b = *coupling.values;
  const Span<const Index> places = places_;
  Buffer<Index> starts = starts_of(context_, whole_.rows(), [=] KRYLANE_DEVICE(Index i) {
    return places[i] % 2 == 0 ? b.length(places[i] / 2) : 1;
  });
  Buffer<Index> columns(context_, starts.read(whole_.rows()));
  Buffer<T> values(context_, columns.size());
  const Span<const Index> start = starts;
  const Span<Index> column = columns;
  const Span<T> value = values;
  for_each_nonzero(context_, start, static_cast<Index>(columns.size()), [=] KRYLANE_DEVICE(Index i, Index k) {
    const Index row = places[i] / 2, from = places[i] % 2 == 0 ? b.starts[row] + k - start[i] : no_index;
    column[k] = from == no_index ? row : b.columns[from];
    value[k] = from == no_index ? T{1} : -(scales[row] * of_b[from]);
  });
  const BlockCsr<T> stacked(
      make_pattern(context_, coupling.pattern->column_count, std::move(starts), std::move(columns)), {},
      std::move(values));
  const Csr<T> lower = with_values_of(context_, take_rows(context_, *whole_.pattern, rows(multiplier_field)),
                                      Csr<T>{whole_.pattern, whole_.values});
  const DistPattern left{lower.pattern, whole_.columns}, right{stacked.pattern, coupling.columns};
  const auto product = DistProduct::analyse(context_, left, right, {});
  if (!product) throw OutOfMemory("fieldsplit's Schur complement would have more than 2^31 entries on one rank");
  return {product->multiply(context_, BlockCsr<T>{lower.pattern, {}, lower.values}, stacked),
          product->pattern().ghosts};
}

template Buffer<Index> find_fields(Context&, const DistCsr<double>&, Span<const Index>);
template Buffer<Index> find_fields(Context&, const DistCsr<Complex>&, Span<const Index>);
template class SplitMatrix<double>;
template class SplitMatrix<Complex>;

}  // namespace krylane::KRYLANE_BACKEND
