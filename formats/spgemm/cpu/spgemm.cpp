// SpGEMM on CPU threads, row by row with a dense map of the columns (Gustavson, 1978).
#include "formats/spgemm/spgemm.hpp"

#include <atomic>
#include <cstring>

#include "core/cpu/four.hpp"
#include "core/parallel.hpp"

namespace krylane::cpu {
namespace {

// Runs of rows with about equal nonzeros, one for each thread.
class RowShares {
 public:
  RowShares(const Context& context, const Pattern& pattern)
      : pattern_(pattern), count_(std::clamp(pattern.nnz() / least_nnz, 1, context.shape().processors)) {}

  int count() const { return count_; }
  Index first(int share) const {
    if (share == count_) return pattern_.rows();
    return first_not_below(pattern_.view().starts, 0, pattern_.rows(), Count{pattern_.nnz()} * share / count_);
  }

 private:
  static constexpr Index least_nnz = 10'000;
  const Pattern& pattern_;
  int count_;
};

// The terms of one row of the product, side by side. A loop over each short row of B would end in a mispredicted
// branch, so its rows are copied in runs of a fixed length, which the next row overwrites.
template <class T>
class RowTerms {
 public:
  // Without values, only the columns.
  RowTerms(PatternView a, PatternView b, Span<const T> a_values = {}, Span<const T> b_values = {})
      : a_(a), b_(b), a_values_(a_values), b_values_(b_values) {}

  // use(columns, values, count), for some of the terms at a time.
  template <bool has_values, class Use>
  void for_row(Index i, Use use) {
    Index count = 0;
    const auto last_run = static_cast<Index>(b_.columns.size()) - run;
    for (Index k = a_.starts[i], a_end = a_.starts[i + 1]; k < a_end; ++k) {
      const Index j = a_.columns[k], end = b_.starts[j + 1];
      for (Index t = b_.starts[j]; t < end; t += run) {
        if (count > capacity - run) use(columns_.data(), values_.data(), std::exchange(count, 0));
        const auto take = [&](Index length) {
          std::memcpy(&columns_[count], &b_.columns[t], length * sizeof(Index));
          if constexpr (has_values) {
            const T factor = a_values_[k];
            KRYLANE_INDEPENDENT
            for (Index u = 0; u < length; ++u) values_[count + u] = factor * b_values_[t + u];
          }
        };
        t <= last_run ? take(run) : take(std::min(end - t, run));
        count += std::min(end - t, run);
      }
    }
    use(columns_.data(), values_.data(), count);
  }

 private:
  static constexpr Index run = 16, capacity = 1024;
  PatternView a_;
  PatternView b_;
  Span<const T> a_values_;
  Span<const T> b_values_;
  std::array<Index, capacity> columns_{};
  std::array<T, capacity> values_{};
};

// Counting the smaller ones runs in vectors. `row` has room for a whole vector beyond its end.
void append_sorted(std::vector<Index>& row, Index length, std::vector<Index>& columns) {
  constexpr Index longest_ranked = 96, vector = 8;
  if (length > longest_ranked) std::sort(row.begin(), row.begin() + length);
  const std::size_t before = columns.size();
  columns.insert(columns.end(), row.begin(), row.begin() + length);
  if (length > longest_ranked) return;
  std::fill_n(row.begin() + length, vector, index_limit);
  for (Index first = 0; first < length; first += vector) {
    std::array<Index, vector> ranks{};
    for (Index u = 0; u < length; ++u) {
      for (Index t = 0; t < vector; ++t) ranks[t] += row[u] < row[first + t] ? 1 : 0;
    }
    for (Index t = 0; t < std::min(vector, length - first); ++t) columns[before + ranks[t]] = row[first + t];
  }
}

// Takes what it finds off `spare_nnz`, which all threads share, and stops early once that is negative.
std::vector<Index> columns_of_product(PatternView a, const Pattern& right, Index first, Index end, Span<Index> lengths,
                                      std::atomic<Count>& spare_nnz) {
  constexpr Index room = 8, between_looks = 1 << 14;
  RowTerms<double> terms(a, right.view());
  std::vector<Index> columns, last_row(right.column_count, no_index), row(right.column_count + room);
  columns.reserve(std::min(std::max<Count>(spare_nnz, 0), 2 * Count{a.starts[end] - a.starts[first]}));
  Count counted = 0;
  for (Index i = first; i < end; ++i) {
    if (const Count fresh = std::ssize(columns) - counted; fresh >= between_looks) {
      if (spare_nnz.fetch_sub(fresh) < fresh) break;
      counted += fresh;
    }
    Index length = 0;
    terms.for_row<false>(i, [&](const Index* listed, const double* /*values*/, Index count) {
      for (Index t = 0; t < count; t += room) {
        // All loads come before the stores whose places depend on them. A group is filled up with its last column.
        Index group[room], is_new[room];
        KRYLANE_UNROLL
        for (Index u = 0; u < room; ++u) group[u] = listed[std::min(t + u, count - 1)];
        KRYLANE_UNROLL
        for (Index u = 0; u < room; ++u) is_new[u] = std::exchange(last_row[group[u]], i) != i ? 1 : 0;
        Index* next = row.data() + length;
        KRYLANE_UNROLL
        for (Index u = 0; u < room; next += is_new[u++]) *next = group[u];
        length = static_cast<Index>(next - row.data());
      }
    });
    lengths[i] = length;
    append_sorted(row, length, columns);
  }
  return columns;
}

template <class T>
void multiply_scalar_rows(const BlockCsr<T>& left, const BlockCsr<T>& right, PatternView c, Index first, Index end,
                          Span<T> out) {
  RowTerms<T> terms(left.view(), right.view(), *left.values, *right.values);
  std::vector<T> sums(right.pattern->column_count);
  for (Index i = first; i < end; ++i) {
    terms.template for_row<true>(i, [&](const Index* columns, const T* values, Index count) {
      for (Index t = 0; t < count; ++t) sums[columns[t]] += values[t];
    });
    for (Index k = c.starts[i]; k < c.starts[i + 1]; ++k) out[k] = std::exchange(sums[c.columns[k]], T{});
  }
}

template <class Value>
struct DenseBlock {
  Value* corner;
  Index stride;
};

template <class T>
void add_block_product(DenseBlock<const T> a, DenseBlock<const T> b, DenseBlock<T> c, int height, int depth,
                       int width) {
  for (int r = 0; r < height; ++r) {
    std::array<T, largest_block> sums{};
    for (int m = 0; m < depth; ++m) {
      for (int q = 0; q < width; ++q) sums[q] += a.corner[r * a.stride + m] * b.corner[m * b.stride + q];
    }
    for (int q = 0; q < width; ++q) c.corner[r * c.stride + q] += sums[q];
  }
}

// The blocks of a solid have 6 columns, and rows and depths of 3 or 6. Two overlapping vectors cover a row.
void add_solid_product(DenseBlock<const double> a, DenseBlock<const double> b, DenseBlock<double> c, int height,
                       int depth) {
  for (int m = 0; m < depth; m += 3) {
    Four left[3], right[3];
    for (int t = 0; t < 3; ++t) {
      load_four(left[t], b.corner + (m + t) * b.stride);
      load_four(right[t], b.corner + (m + t) * b.stride + 2);
    }
    for (int r = 0; r < height; ++r) {
      const double* factor = a.corner + r * a.stride + m;
      double* const row = c.corner + r * c.stride;
      Four sums;
      load_four(sums, row);
      sums += factor[0] * left[0] + factor[1] * left[1] + factor[2] * left[2];
      const Four rest = factor[0] * right[0] + factor[1] * right[1] + factor[2] * right[2];
      store_four(row, sums);
      row[4] += rest[2];
      row[5] += rest[3];
    }
  }
}

template <bool is_solid, class T>
void multiply_rows(const BlockCsr<T>& left, const BlockCsr<T>& right, const Pattern& product, Index first, Index end,
                   Span<T> out) {
  const int width = is_solid ? 6 : right.block.columns;
  const int height = left.block.rows, depth = left.block.columns;
  const BlockView a{left.pattern->view(), {height, depth}}, b{right.pattern->view(), {depth, width}};
  const BlockView c{product.view(), {height, width}};
  const Span<const T> a_values = *left.values, b_values = *right.values;
  std::vector<Index> place(product.column_count);
  for (Index i = first; i < end; ++i) {
    for (Index k = c.starts[i]; k < c.starts[i + 1]; ++k) place[c.columns[k]] = c.corner(i, k);
    std::fill(out.data() + Count{c.starts[i]} * c.block.size(), out.data() + Count{c.starts[i + 1]} * c.block.size(),
              T{});
    const Index a_stride = a.stride(i), c_stride = c.stride(i);
    for (Index k = a.starts[i], a_end = a.starts[i + 1]; k < a_end; ++k) {
      const Index j = a.columns[k], a_corner = a.corner(i, k), b_stride = b.stride(j);
      for (Index t = b.starts[j], b_end = b.starts[j + 1]; t < b_end; ++t) {
        const DenseBlock<const T> of_a{&a_values[a_corner], a_stride}, of_b{&b_values[b.corner(j, t)], b_stride};
        const DenseBlock<T> of_c{&out[place[b.columns[t]]], c_stride};
        if constexpr (is_solid && !is_complex<T>) {
          add_solid_product(of_a, of_b, of_c, height, depth);
        } else {
          add_block_product(of_a, of_b, of_c, height, depth, width);
        }
      }
    }
  }
}

}  // namespace

SharedPattern product_pattern(Context& context, const Pattern& a, const Pattern& b, Count most_nnz) {
  const RowShares shares(context, a);
  Buffer<Index> starts(context, a.rows() + 1);
  std::vector<std::vector<Index>> parts(shares.count());
  std::atomic<Count> spare_nnz = most_nnz;
  for_each_share(shares.count(), [&](int share) {
    with_best_instructions([&] {
      parts[share] = columns_of_product(a.view(), b, shares.first(share), shares.first(share + 1), starts, spare_nnz);
    });
  });
  Count nnz = 0;
  for (const std::vector<Index>& part : parts) nnz += std::ssize(part);
  if (nnz > most_nnz) return nullptr;
  starts.write(a.rows(), 0);
  exclusive_scan(context, starts);
  Buffer<Index> columns(context, nnz);
  for_each_share(shares.count(), [&](int share) {
    std::ranges::copy(parts[share], columns.data() + starts.data()[shares.first(share)]);
  });
  return make_pattern(context, b.column_count, std::move(starts), std::move(columns));
}

template <class T>
Buffer<T> product_values(Context& context, const BlockCsr<T>& a, const BlockCsr<T>& b, const Pattern& product) {
  const BlockShape block{a.block.rows, b.block.columns};
  Buffer<T> values(context, Count{product.nnz()} * block.size());
  const RowShares shares(context, *a.pattern);
  for_each_share(shares.count(), [&](int share) {
    with_best_instructions([&] {
      const Index first = shares.first(share), end = shares.first(share + 1);
      if (a.block.size() * b.block.size() == 1)
        return multiply_scalar_rows<T>(a, b, product.view(), first, end, values);
      if (!is_complex<T> && block.columns == 6 && a.block.columns % 3 == 0)
        return multiply_rows<true, T>(a, b, product, first, end, values);
      multiply_rows<false, T>(a, b, product, first, end, values);
    });
  });
  return values;
}

template Buffer<double> product_values(Context&, const BlockCsr<double>&, const BlockCsr<double>&, const Pattern&);
template Buffer<Complex> product_values(Context&, const BlockCsr<Complex>&, const BlockCsr<Complex>&, const Pattern&);

}  // namespace krylane::cpu
