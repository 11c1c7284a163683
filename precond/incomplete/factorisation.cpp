// Takes a matrix through matching, ordering, fill and levels to its incomplete factors.
//
// Fill becomes stored zeros, so the device only ever factors with zero fill. ILUT's finished factors take the
// matrix's place, and get the same levels and slices.
#include "precond/incomplete/factorisation.hpp"

#include <algorithm>

#include "formats/padding.hpp"
#include "formats/permutation.hpp"
#include "precond/incomplete/factor_choice.hpp"
#include "precond/incomplete/fill_levels.hpp"
#include "precond/incomplete/permuted.hpp"
#include "precond/ordering/cuthill_mckee.hpp"
#include "precond/ordering/matching.hpp"
#include "precond/ordering/minimum_degree.hpp"

#ifndef KRYLANE_GPU_PASS
#include "precond/incomplete/cpu/serial_factors.hpp"
#endif

namespace krylane::KRYLANE_BACKEND {
namespace {

// Takes a matrix through the steps towards its factors, and keeps track of where its rows and columns came from.
template <class T>
class Factorisation {
 public:
  Factorisation(Context& context, const Csr<T>& a, FactorSettings& settings, const FactorRequest& request,
                HostFactoriser<T> on_host)
      : context_(context), a_(a), settings_(settings), request_(request), on_host_(on_host), b_(a) {}

  FactoredBlock<T> run() && {
    if (is_matched()) match();
    if (!is_plain(settings_)) reorder();
    if (variant().drops_by_value) {
      if (!factor_on_host()) return {a_, {}, nullptr, report_};
    } else if (settings_.fill.value != 0) {
      add_fill();
    }
    std::unique_ptr<Operator<T>> inverse = factor_by_levels();
    if (report_.last_failure) return {a_, {}, nullptr, report_};
    if (analysis_) analysis_->factored = trace_nonzeros(context_, a_.pattern, b_.pattern, maps_.rows);
    if (is_mapped()) {
      for (Buffer<Index>* map : {&maps_.rows, &maps_.columns}) {
        if (map->empty()) *map = identity_permutation(context_, a_.rows());
      }
      return {a_,
              {},
              make_permuted<T>(context_, a_.rows(), std::move(inverse), std::move(maps_)),
              report_,
              std::move(analysis_)};
    }
    if (settings_.fill.value != 0) {
      b_ = maps_.rows.empty() ? a_ : renumber(context_, a_, maps_.rows);
      if (analysis_) analysis_->multiplied = trace_nonzeros(context_, a_.pattern, b_.pattern, maps_.rows);
    }
    return {std::move(b_), std::move(maps_.rows), std::move(inverse), report_, std::move(analysis_)};
  }

 private:
  FactorVariant variant() const { return settings_.variant; }
  bool is_matched() const { return uses_matching(settings_); }

  // Rows and columns are then permuted differently, which Krylov vectors must not see.
  bool is_pivoted() const { return is_matched() || variant().drops_by_value; }
  bool is_mapped() const { return is_pivoted() || request_.keeps_order; }

  void match() {
    const HostCsr<T> host = a_.to_host();
    const Matching matching = match_largest_product(host, request_.budget);
    b_ = Csr<T>(context_, matched(host, matching));
    maps_ = {{context_, matching.rows}, {}, {context_, matching.row_scales}, {context_, matching.column_scales}};
    pattern_is_symmetric_ = pattern_is_symmetric_ && std::ranges::is_sorted(matching.rows);
    if (context_.ranks().is_alone()) report_.unmatched_row = matching.first_unmatched;
  }

  // Notes a renumbering of rows and columns alike.
  void follow(Buffer<Index> old_of_new) {
    if (is_mapped()) maps_.columns = compose(context_, maps_.columns, old_of_new);
    maps_.rows = maps_.rows.empty() ? std::move(old_of_new) : compose(context_, maps_.rows, old_of_new);
  }

  void renumber_by(Buffer<Index> old_of_new) {
    b_ = renumber(context_, b_, old_of_new);
    follow(std::move(old_of_new));
  }

  Orderings find_orderings() const { return {context_, *b_.pattern, pattern_is_symmetric_, settings_.schedule.value}; }

  void reorder() {
    const Ordering ordering = settings_.ordering.value;
    if (ordering == Ordering::multicolor) {
      renumber_by(find_orderings().take(ordering).old_of_new);
    } else if (ordering == Ordering::rcm || ordering == Ordering::amd) {
      const HostPattern graph = (pattern_is_symmetric_ ? b_ : pad_to_symmetric(context_, b_)).pattern->to_host();
      renumber_by(Buffer<Index>(context_, ordering == Ordering::amd
                                              ? approximate_minimum_degree(graph, request_.budget)
                                              : reverse_cuthill_mckee(graph.starts, graph.columns)));
    }
  }

  // Fill becomes stored zeros, after which the factors are those of zero fill.
  void add_fill() {
    const bool is_hermitian = variant().is_hermitian;
    if (is_hermitian && !std::exchange(pattern_is_symmetric_, true)) b_ = pad_to_symmetric(context_, b_);
    b_ = pad_with_fill(context_, std::move(b_), settings_.fill.value.value_or(0), is_hermitian, request_.budget);
    if (is_hermitian && labels_look_ahead(settings_.schedule.value))
      pattern_is_symmetric_ = false;  // its fill lies below
  }

  // Puts L and U in place of the matrix. False if a pivot fails.
  bool factor_on_host() {
    const HostCsr<T> host = b_.to_host();
    HostFactors<T> found;
    const auto factor = [&](Shift shift) {
      Buffer<T> diagonal = diagonal_of(context_, b_);
      shift_diagonal<T>(context_, b_, shift, diagonal);
      const DropRule rule{settings_.drop_tolerance.value.value_or(0), settings_.max_fill.value.value_or(0),
                          settings_.pivot_threshold.value, shift.size > 0};
      found = on_host_(host, diagonal.to_host(), rule, request_.budget);
      return found.failure;
    };
    static_cast<ShiftSearch&>(report_) =
        search_shift_together(context_, request_, {{}, maps_.rows, is_matched()}, settings_.shift.value, factor);
    if (report_.last_failure) return false;
    b_ = Csr<T>(context_, found.lu);
    maps_.columns = compose(context_, maps_.columns, Buffer<Index>(context_, found.columns));
    pattern_is_symmetric_ = false;
    report_.replaced_pivots = found.replaced_pivots;
    return true;
  }

  // The largest block sets the pace, so it decides for all ranks.
  void choose_form(const Orderings& orderings) {
    const FactorProfile own{.matrix = b_.pattern->profile,
                            .scalar_bytes = sizeof(T),
                            .natural_levels = orderings.natural_levels(),
                            .colours = orderings.colours(),
                            .may_be_definite = request_.may_be_definite};
    const Communicator& ranks = context_.ranks();
    const int largest = ranks.rank_of_max(own.matrix.nnz);
    const DeviceShape device = ranks.broadcast(largest, context_.shape());
    const auto chosen_for = [asked = settings_, device,
                             largest_block = ranks.broadcast(largest, own)](const FactorRequest& request) {
      FactorSettings settings = asked;
      FactorProfile profile = largest_block;
      profile.is_dominant = request.is_dominant;
      profile.has_strong_lines = request.has_strong_lines;
      choose_factor_form(settings, device, profile);
      return settings;
    };
    settings_ = chosen_for(request_);
    form_holds_ = [chosen_for, chosen = settings_](const FactorRequest& request) {
      return chosen_for(request) == chosen;
    };
  }

  // Returns no order where one thread is to work through the rows as they are.
  LevelOrder sort_by_level(FactorForm& form) {
    const Orderings orderings = find_orderings();
    choose_form(orderings);
    form = {.schedule = settings_.schedule.value, .sweeps = settings_.triangular_sweeps.value.value_or(0)};
    report_.levels = orderings.natural_levels();
    if (is_serial(settings_, context_.shape())) return {};
    // Incomplete factors are exact in the rows and columns of the first level. So a method that starts with no
    // residual there never gets one, and may as well leave those rows out. That pays when they are a whole colour.
    const bool is_coloured = levels_are_colours(settings_);
    const bool may_eliminate = is_coloured && orderings.colours() > 1 && !request_.keeps_order;
    LevelOrder order = orderings.take(is_coloured ? Ordering::multicolor : Ordering::natural,
                                      may_eliminate ? request_.is_boundary : Span<const Index>{});
    report_.levels = static_cast<Index>(order.starts.size() - 1);
    if (!may_eliminate) order.unmarked_first = 0;
    const Span<const Index> first_rows =
        Span<const Index>(std::as_const(order.old_of_new)).subspan(0, order.unmarked_first);
    form.skips_first_level = !first_rows.empty() && have_strong_pivots(context_, a_, first_rows, request_.row_weights);
    if (form.skips_first_level) report_.eliminated_rows = order.unmarked_first;
    return order;
  }

  std::unique_ptr<NumericFactors<T>> make_factors(const LevelOrder& order, const FactorForm& form) const {
    const Precision precision = settings_.precision.value;
#ifndef KRYLANE_GPU_PASS
    if (order.starts.empty())
      return make_serial_factors<T>(context_, *b_.pattern, variant(), precision, report_.levels);
#endif
    return make_level_factors<T>(context_, *b_.pattern, order, variant(), form, precision, request_.adjoint);
  }

  std::unique_ptr<Operator<T>> factor_by_levels() {
    FactorForm form;
    LevelOrder order = sort_by_level(form);
    if (!order.starts.empty()) b_ = renumber(context_, b_, order.old_of_new);
    // Colours change the order of elimination, and natural levels do not.
    if (levels_are_colours(settings_)) follow(std::exchange(order.old_of_new, {}));

    std::unique_ptr<NumericFactors<T>> factors = make_factors(order, form);
    const bool is_factored = variant().drops_by_value;
    const FactorReport found =
        factor_together(context_, request_, {order.old_of_new, maps_.rows, is_matched()}, *factors, b_,
                        is_factored ? 0 : settings_.shift.value, settings_.precision.value);
    if (request_.refresh == Refresh::needed && !is_pivoted()) {
      keep_analysis(*factors, order, form);
    } else {
      factors->forget_analysis();
    }
    if (!is_factored || found.last_failure) static_cast<ShiftSearch&>(report_) = found;
    report_.nnz = found.nnz;
    report_.padding = found.padding;
    report_.precision = found.precision;
    if (!order.old_of_new.empty()) follow(std::move(order.old_of_new));
    return factors;
  }

  // The factors look at the order where it lies, so it is the copy that goes on.
  void keep_analysis(NumericFactors<T>& factors, LevelOrder& order, const FactorForm& form) {
    const auto copy_of = [&](Span<const Index> map) { return compose(context_, {}, map); };
    analysis_ = {.factors = &factors,
                 .shift = settings_.shift.value,
                 .precision = settings_.precision.value,
                 .level_order = std::exchange(order.old_of_new, copy_of(order.old_of_new)),
                 .eliminated = copy_of(maps_.rows),
                 .first_colour = order.unmarked_first,
                 .has_strong_pivots = form.skips_first_level,
                 .form_holds = form_holds_};
  }

  Context& context_;
  const Csr<T>& a_;
  FactorSettings& settings_;
  const FactorRequest& request_;
  HostFactoriser<T> on_host_;
  Csr<T> b_;
  bool pattern_is_symmetric_ = request_.pattern_is_symmetric;
  FactorMaps maps_;  // an empty map is the identity
  FactorReport report_;
  std::function<bool(const FactorRequest&)> form_holds_;
  std::optional<KeptAnalysis<T>> analysis_;
};

}  // namespace

template <class T>
FactoredBlock<T> factor_block(Context& context, const Csr<T>& a, FactorSettings& settings, const FactorRequest& request,
                              HostFactoriser<T> on_host) {
  return Factorisation<T>(context, a, settings, request, on_host).run();
}

template FactoredBlock<double> factor_block(Context&, const Csr<double>&, FactorSettings&, const FactorRequest&,
                                            HostFactoriser<double>);
template FactoredBlock<Complex> factor_block(Context&, const Csr<Complex>&, FactorSettings&, const FactorRequest&,
                                             HostFactoriser<Complex>);

}  // namespace krylane::KRYLANE_BACKEND
