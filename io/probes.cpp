// Reads the probes' vectors, evaluates the probes on x, and writes and reads their values as JSON.
#include "io/probes.hpp"

#include <fmt/format.h>

#include "io/input/input_files.hpp"

namespace krylane {
namespace {

// The first rank reads each rank's rows in turn.
AnyVector deal_vector(const RowBlocks& blocks, const Communicator& ranks,
                      const std::function<AnyVector(RowRange)>& read) {
  AnyVector own;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    AnyVector part = ranks.is_first() ? read(blocks.of(rank)) : AnyVector();
    if (ranks.any(part.index() == 1) && part.index() == 0) part = std::vector<Complex>();
    std::visit([&](auto& values) { values = ranks.send_receive(0, rank, std::move(values)); }, part);
    if (rank == ranks.rank()) own = std::move(part);
  }
  return own;
}

void require_probe_file(const Setting<std::string>& probe, const std::string& key, const ProblemSettings& problem) {
  require_named_file(probe, key, probe_takes);
  if (const std::string file = Location::parse(probe.value).file;
      is_stream(file) && std::ranges::count(problem.files(), file) > 0) {
    throw InputError(fmt::format("{}: is named both for the problem and as {}, but can be read only once", file, key));
  }
}

}  // namespace

Probes::Probes(Deck& deck, bool is_complex_system, const RowBlocks& blocks, const Communicator& ranks, Notes& notes)
    : own_(blocks.of(ranks.rank())) {
  InputFiles files(deck.problem.hints);
  if (is_complex_system) files.expect_complex_vectors();
  for (auto& [name, setting] : deck.probes) {
    const std::string key = fmt::format("{}.{}", probes_section, name);
    Probe probe{name, probed_row(setting)};
    if (probe.row && *probe.row > blocks.rows()) {
      throw InputError(fmt::format("{}: {} is row {}, but {} has {} rows, which are counted from 1", setting.origin,
                                   key, *probe.row, deck.problem.name(), blocks.rows()));
    }
    if (is_path(setting)) {
      if (ranks.is_first()) require_probe_file(setting, key, deck.problem);
      Location location = Location::parse(setting.value);
      probe.c = deal_vector(blocks, ranks, [&](RowRange rows) {
        return files.read_vector(location, blocks.rows(), rows, {probe.name, "c"}, key, notes);
      });
      setting.value = location.text();
    }
    if (setting.value != "none") probes_.push_back(std::move(probe));
  }
}

template <class T>
Complex Probes::own_part(const Probe& probe, const T* x) const {
  if (probe.row) return own_.contains(*probe.row - 1) ? Complex(x[*probe.row - 1 - own_.first]) : Complex();
  const auto dot = [x](const auto& c) {
    Complex sum;
    for (std::size_t i = 0; i < c.size(); ++i) sum += conjugate(c[i]) * x[i];
    return sum;
  };
  return std::visit(dot, probe.c);
}

template <class T>
Json Probes::values(const std::vector<T>& x, const Communicator& ranks) const {
  const Count columns = ranks.broadcast(0, std::ssize(x) / std::max<Count>(own_.size(), 1));
  std::vector<Complex> sums;
  for (const Probe& probe : probes_) {
    for (Count j = 0; j < columns; ++j) sums.push_back(own_part(probe, x.data() + j * own_.size()));
  }
  ranks.all_reduce_each(std::span(sums));
  Json all = Json::object();
  auto sum = sums.begin();
  for (const Probe& probe : probes_) {
    Json list = Json::array();
    for (Count j = 0; j < columns; ++j, ++sum)
      list.push_back(is_complex<T> || probe.c.index() == 1 ? Json{{"re", sum->re}, {"im", sum->im}} : Json(sum->re));
    all[probe.name] = columns == 1 ? list.front() : list;
  }
  return all;
}

template Json Probes::values(const std::vector<double>&, const Communicator&) const;
template Json Probes::values(const std::vector<Complex>&, const Communicator&) const;

ProbeValues probe_values(const Json& report) {
  const auto number = [](const Json& value) {
    return value.is_null() ? std::numeric_limits<double>::quiet_NaN() : value.get<double>();
  };
  ProbeValues found;
  if (!report.contains("probes")) return found;
  for (const auto& [name, stored] : report.at("probes").items()) {
    std::vector<ProbeValue>& values = found[name];
    for (const Json& one : stored.is_array() ? stored : Json::array({stored})) {
      const Complex value = one.is_object() ? Complex(number(one.at("re")), number(one.at("im"))) : number(one);
      values.push_back(
          {value, one.is_object(), has_converged(stored.is_array() ? report.at("columns").at(values.size()) : report)});
    }
  }
  return found;
}

}  // namespace krylane
