// Algebraic multigrid by smoothed aggregation (Vanek, Mandel and Brezina, 1996): builds the hierarchy, and reports it.
#include <map>

#include "formats/block_size.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/amg/settings.hpp"
#include "precond/incomplete/settings.hpp"
#include "precond/registry.hpp"

namespace krylane::KRYLANE_BACKEND {
namespace {

template <class T>
class Multigrid final : public Preconditioner<T> {
 public:
  using Preconditioner<T>::Preconditioner;

  PreconditionerReport setup(const SetupBudget& budget) override {
    const DistCsr<T>& a = this->matrix().csr();
    const Communicator& ranks = this->context().ranks();
    const int given = this->matrix().nodes().block_size;
    block_size_ = node_size_ = given > 0 ? given : find_block_size(this->context(), a);
    while (a.off_diagonal &&
           !(node_size_ % block_size_ == 0 && a.off_diagonal->map->blocks.has_whole_nodes(block_size_)))
      --block_size_;
    finest_ = {ranks.all_reduce<Count>(a.rows()), ranks.all_reduce(a.nnz()), ranks.size()};
    resolved_ = this->settings();
    resolve_amg_keys(resolved_, finest_, block_size_, on_gpu);
    nodes_ = {};
    coarsenings_.clear();
    return build(budget, false);
  }

  std::optional<PreconditionerReport> update() override {
    return can_update() ? std::optional(build({}, true)) : std::nullopt;
  }

  // Other values might have given other aggregates.
  bool can_update() const override {
    return this->matrix().refresh() == Refresh::needed && !this->matrix().needs().exact_update;
  }

  void apply(Span<const T> b, Span<T> x) override { run_cycle(b, x, {}); }
  void apply_adjoint(Span<const T> b, Span<T> x) override { run_cycle(b, x, {.is_adjoint = true}); }
  Span<const T> apply_and_dot(Span<const T> b, Span<T> x, Span<const T> with) override {
    return run_cycle(b, x, {}, with);
  }
  Work work() const override { return cycle_.work(); }

  void prepare_vectors(int /*count*/) override { cycle_.prepare_batches(this->context(), this->shape().rows); }
  void apply_each(std::span<const VectorPair<T>> pairs, bool is_adjoint) override {
    if (is_adjoint || !cycle_.room) return Operator<T>::apply_each(pairs, is_adjoint);
    cycle_.room->apply_each(*this, pairs, [&](Span<const T> b, Span<T> x) { run_cycle(b, x, {.is_batch = true}); });
  }

 private:
  const AmgKeys& keys() const { return resolved_.own.template get<AmgKeys>(); }

  // The ranks of a coarse level could not tell the others of a failure, so a cycle always counts as iterating.
  Span<const T> run_cycle(Span<const T> b, Span<T> x, CycleKind kind, Span<const T> with = {}) {
    Span<const T> parts;
    this->context().ranks().while_iterating([&] { parts = cycle_.apply(this->context(), b, x, kind, with); });
    return parts;
  }

  // Rounding a stiff row to single precision must stay below what its soft neighbours contribute.
  bool choose_precision(const LevelRows<T>& rows) {
    constexpr double harmless_ratio = 1e10, widest_ratio = 1e30;
    const Precision asked = this->settings().own.template get<FactorKeys>().precision.value;
    const double ratio = rows.largest_size / rows.least_size;
    is_single_ = asked == Precision::single || (asked == Precision::automatic && ratio <= harmless_ratio);
    resolved_.own.template edit<FactorKeys>().precision.value = is_single_ ? Precision::single : Precision::full;
    if (is_single_ && !(ratio <= widest_ratio)) {
      report_.failure = {"amg failed: the sizes of A's rows differ too much for single precision",
                         "use " + resolved_.key("precision") + ": double"};
    }
    return !report_.failure;
  }

  // Null if it fails.
  std::unique_ptr<NestedSolver<T>> make_solver(const char* section, const DistBlockCsr<T>& a, const LevelRows<T>& rows,
                                               const SetupBudget& budget) {
    const SystemMatrix<T>& finest = this->matrix();
    const bool is_finest = report_.hierarchy.size() == 1;
    MatrixHints hints = finest.hints();
    hints.is_dominant &= is_finest;
    hints.row_weights = rows.weights;
    hints.null_pivot = null_energy_ * (has_unit_basis_ ? 1.0 * rows.all.rows / finest_.rows : 1);
    auto solver =
        std::make_unique<NestedSolver<T>>(this->context(), is_finest ? finest.csr() : to_dist_csr(this->context(), a),
                                          hints, finest.needs(), this->settings().child(section), budget);
    PreconditionerReport& found = reports_[section].emplace_back(solver->report());
    const std::string place = "on level " + std::to_string(report_.hierarchy.size()) + " of amg, ";
    for (std::string& note : found.notes) note.insert(0, place);
    if (found.failure) report_.failure = {place + found.failure->cause, found.failure->advice};
    return found.failure ? nullptr : std::move(solver);
  }

  Index most_for_coarse() const { return own_traits(this->settings().child("coarse")).most_rows; }
  Index coarsest_rows() const { return std::min(keys().coarsest_rows.value.value_or(1), most_for_coarse()); }

  // All levels together stay within three times A, and smoothing leaves room for those that follow.
  CoarseningLimits limits_for(const LevelSystem<T>& system) const {
    constexpr double most_complexity = 3, share_for_smoothing = 0.55;
    constexpr double on_coarse_levels = 0.3;  // their rows spread each coupling over many neighbours
    const double threshold = keys().strength_threshold.value.value_or(0);
    const double room =
        most_complexity * static_cast<double>(report_.hierarchy.front().nnz) - static_cast<double>(report_.nnz);
    return {cycle_.levels.size() == 1 ? threshold : on_coarse_levels * threshold,
            system.near_null_space.count,
            static_cast<Count>(room),
            static_cast<Count>(share_for_smoothing * room),
            keys().rows_per_rank.value.value_or(1),
            coarsest_rows()};
  }

  // Adds a level with a smoother, and makes `system` the next. False if there is none.
  bool descend(LevelSystem<T>& system, LevelRows<T>& rows, const SetupBudget& budget, bool keeps_coarsening) {
    Context& context = this->context();
    std::unique_ptr<NestedSolver<T>> solver = make_solver("smoother", system.a, rows, budget);
    if (!solver) return false;
    const StoredAs stored{is_single_, std::ldexp(1.0, std::max(std::ilogb(rows.largest_size), -1020))};
    auto& level = cycle_.levels.emplace_back();
    level.smoother = std::make_unique<Smoother<T>>(
        this->matrix(), system.a, rows, std::move(solver),
        (cycle_.levels.size() == 1 ? keys().finest_sweeps : keys().sweeps).value.value_or(1), stored);
    if (!keeps_coarsening) {
      end_ = coarsen<T>(context, system.a, rows.diagonal, limits_for(system), coarsenings_.emplace_back());
      if (end_ != CoarseningEnd::none) coarsenings_.pop_back();
    }
    if (coarsenings_.size() < cycle_.levels.size()) return false;

    Coarsening& coarsening = coarsenings_[cycle_.levels.size() - 1];
    const MatrixHints& hints = this->matrix().hints();
    plain_levels_ += coarsening.strength.empty() ? 1 : 0;
    level.coarse_ranks = coarsening.coarse_ranks;
    rows.sums = {};
    rows.weights = {};
    system =
        coarse_system<T>(context, std::move(system), std::move(rows.diagonal), coarsening,
                         can_update() ? Refresh::needed : Refresh::unused, level.smoother->jacobi_step(),
                         {hints.may_be_definite ? hints.sign : 0, rows.largest_size}, {is_single_}, level.transfers);
    level.coarse_b = Buffer<T>(context, system.a.rows());
    level.coarse_x = Buffer<T>(context, system.a.rows());
    return true;
  }

  void count_messages(const Work& work) {
    const Communicator& ranks = this->context().ranks();
    const auto messages = static_cast<Count>(work.messages), bytes = static_cast<Count>(work.bytes_sent);
    LevelReport& level = report_.hierarchy.back();
    level.messages = ranks.all_reduce(messages);
    level.bytes = ranks.all_reduce(bytes);
    level.most_messages = ranks.all_reduce_max(messages);
    level.most_bytes = ranks.all_reduce_max(bytes);
  }

  // Sets up a level on the context's ranks, and those below it on the ranks that have rows there.
  void build_from(LevelSystem<T> system, const SetupBudget& budget, bool keeps_coarsening) {
    Context& context = this->context();
    if (!budget.has_time()) throw BudgetSpent(true);
    std::optional<LevelRows<T>> rows(std::in_place, context, system.a);
    const Count size = report_.hierarchy.emplace_back(cycle_.levels.empty() ? finest_ : rows->all).rows;
    report_.nnz += report_.hierarchy.back().nnz;
    if (cycle_.levels.empty()) {
      if (!choose_precision(*rows)) return;
      null_energy_ = this->matrix().hints().may_be_singular ? rounding_of_constant(context, *rows) : 0;
      has_unit_basis_ = !system.near_null_space.values.empty();
    }
    const bool is_small = size <= coarsest_rows();
    if (!is_small && descend(system, *rows, budget, keeps_coarsening)) {
      rows.reset();
      count_messages(cycle_.levels.back().work());
      if (system.a.rows() == 0) return;
      const OnRanks fewer(context, cycle_.levels.back().coarse_ranks);
      return context.ranks().together([&] { build_from(std::move(system), budget, keeps_coarsening); });
    }
    if (report_.failure) return;

    // Coarsening may end early, and the coarsest solver then takes over unless that would be too dear.
    if (!is_small && most_for_coarse() != index_limit && size > rows_worth_inverting)
      return count_messages(cycle_.levels.back().work());
    if (!is_small) cycle_.levels.pop_back();
    cycle_.coarsest = make_solver("coarse", system.a, *rows, budget);
    if (cycle_.coarsest) count_messages((**cycle_.coarsest).work());
    if (!reports_.contains("smoother")) make_solver("smoother", system.a, *rows, budget);  // resolves its keys
  }

  PreconditionerReport build(const SetupBudget& budget, bool keeps_coarsening) {
    Context& context = this->context();
    const MatrixHints& hints = this->matrix().hints();
    cycle_ = {};
    reports_.clear();
    report_ = {.sign = hints.sign};
    plain_levels_ = 0;
    if (!keeps_coarsening) end_ = CoarseningEnd::none;
    LevelSystem<T> system{to_dist_blocks(context, this->matrix().csr(), block_size_, nodes_), {}};
    system.near_null_space = finest_near_null_space(context, nodes_.columns->own, block_size_, this->matrix().nodes());
    const int modes = system.near_null_space.count;
    build_from(std::move(system), budget, keeps_coarsening);
    for (const auto& level : cycle_.levels) level.smoother->end_setup();
    if (cycle_.coarsest && hints.may_be_definite) cycle_.coarsest_sign = hints.sign * cycle_.coarsest->report().sign;

    // Only a rank of the last level has seen them all.
    const int deepest = context.ranks().rank_of_max(std::ssize(report_.hierarchy));
    PreconditionerReport report =
        context.ranks().rank() == deepest ? describe(budget, modes) : PreconditionerReport{resolved_};
    broadcast(context.ranks(), deepest, report);
    return report;
  }

  void describe_nested(const char* section) {
    const PreconditionerSettings given = this->settings().child(section);
    std::vector<PreconditionerReport>& of_levels = reports_[section];
    if (of_levels.empty()) of_levels.push_back({given});
    std::vector<PreconditionerSettings> settings(of_levels.size());
    std::ranges::transform(of_levels, settings.begin(), &PreconditionerReport::settings);
    PreconditionerReport& child = report_.children.emplace_back(of_levels.front());
    child.settings = report_.settings.open(section) = common_settings(given, std::move(settings));
    child.notes.clear();
    for (const PreconditionerReport& level : of_levels) {
      std::ranges::copy(level.notes, std::back_inserter(child.notes));
      const double repeats = &of_levels == &reports_["coarse"] ? 1 : 2.0 * keys().sweeps.value.value_or(1);
      report_.launches.add(level.launches, repeats);
    }
  }

  PreconditionerReport describe(const SetupBudget& budget, int modes) {
    report_.settings = resolved_;
    report_.update_cost = can_update() ? 10 : 20;  // about what they were measured at, on a CPU and on a GPU
    report_.levels = static_cast<Index>(report_.hierarchy.size());
    const double complexity =
        static_cast<double>(report_.nnz) / std::max(static_cast<double>(report_.hierarchy.front().nnz), 1.0);
    report_.figures = {{"operator_complexity", complexity}, {"block_size", block_size_}, {"near_null_vectors", modes}};
    for (const char* section : {"coarse", "smoother"}) describe_nested(section);
    if (report_.failure) return report_;

    if (block_size_ != node_size_) {
      report_.notes.push_back(
          "A has nodes of " + std::to_string(node_size_) +
          " unknowns, but amg could not use them, since some lie on two ranks; give each rank whole "
          "nodes, or set problem.block_size");
    }
    if (plain_levels_ > 0) {
      report_.notes.push_back("amg left the prolongator unsmoothed on " + std::to_string(plain_levels_) +
                              " of its levels, since the next would have filled in");
    }
    if (const Count ranks = report_.hierarchy.back().ranks;
        cycle_.coarsest && ranks > 1 && traits_of(cycle_.coarsest->report().settings).has_factors) {
      report_.notes.push_back("the last level of amg lies on " + std::to_string(ranks) +
                              " ranks, so each factors only its own block of it");
    }
    if (cycle_.coarsest || end_ == CoarseningEnd::nothing_strong) return report_;
    const std::string fact = std::string("coarsening ") + (end_ == CoarseningEnd::stalled ? "stalled" : "filled in") +
                             " at " + std::to_string(report_.hierarchy.back().rows) + " rows";
    if (budget.has_alternative)
      report_.failure = {"multigrid would not pay, since " + fact, "name it to run it all the same"};
    report_.notes.push_back("amg only smooths its last level, since " + fact);
    return report_;
  }

  static constexpr Index rows_worth_inverting = 200;

  // What new values keep.
  PreconditionerSettings resolved_;
  LevelReport finest_;
  int node_size_ = 1;
  int block_size_ = 1;  // a part of that, if the ranks cut nodes
  DistPattern nodes_;
  std::vector<Coarsening> coarsenings_;
  CoarseningEnd end_ = CoarseningEnd::none;

  bool is_single_ = false;
  double null_energy_ = 0;       // that rounding can give a null vector with entries of about 1
  bool has_unit_basis_ = false;  // the columns of the tentative prolongators have norm 1, rather than entries of 1
  VCycle<T> cycle_;
  int plain_levels_ = 0;
  PreconditionerReport report_;
  std::map<std::string, std::vector<PreconditionerReport>> reports_;  // of each section, for each level
};

}  // namespace

RegisteredPreconditioner amg_preconditioner() { return register_preconditioner<Multigrid>(amg_descriptor()); }

}  // namespace krylane::KRYLANE_BACKEND
