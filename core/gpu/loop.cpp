// The iteration loop on a GPU, which records its body as a CUDA or HIP graph and replays it.
#include "core/loop.hpp"

#include "core/gpu/capture.hpp"
#include "core/gpu/shim.hpp"

namespace krylane::gpu {
namespace {

using Graph = KRYLANE_API(Graph_t);
using Replay = KRYLANE_API(GraphExec_t);

Replay record(Stream stream, const std::function<void()>& body) {
  const std::scoped_lock lock(capture_mutex);
  Graph graph = nullptr;
  check(KRYLANE_API(StreamBeginCapture)(stream, KRYLANE_API(StreamCaptureModeThreadLocal)), "record a graph");
  try {
    body();
  } catch (...) {
    static_cast<void>(KRYLANE_API(StreamEndCapture)(stream, &graph));
    throw;
  }
  check(KRYLANE_API(StreamEndCapture)(stream, &graph), "record a graph");
  Replay replay = nullptr;
  const Error error = KRYLANE_API(GraphInstantiateWithFlags)(&replay, graph, 0);
  static_cast<void>(KRYLANE_API(GraphDestroy)(graph));
  check(error, "prepare a graph");
  return replay;
}

}  // namespace

Loop::Loop(Executor& executor, const int* stop, std::function<void()> body, Mode mode)
    : executor_(executor), stop_(stop), body_(std::move(body)) {
  const SkipWhen stopped(executor_, stop_);
  if (mode == Mode::recorded) graph_ = record(stream_of(executor_), body_);
}

Loop::~Loop() {
  if (!is_recorded()) return;
  static_cast<void>(KRYLANE_API(StreamSynchronize)(stream_of(executor_)));  // ROCm 5 would free a graph that still runs
  static_cast<void>(KRYLANE_API(GraphExecDestroy)(static_cast<Replay>(graph_)));
}

void Loop::iterate(int rounds) {
  const SkipWhen stopped(executor_, stop_);
  for (int round = 0; round < rounds; ++round) {
    if (is_recorded()) {
      check(KRYLANE_API(GraphLaunch)(static_cast<Replay>(graph_), stream_of(executor_)), "replay a graph");
    } else {
      body_();
    }
  }
}

}  // namespace krylane::gpu
