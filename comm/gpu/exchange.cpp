// The neighbour exchange on a GPU, through GPU-aware MPI or through pinned host memory.
#include "comm/exchange.hpp"

#include <algorithm>
#include <bit>

#include "core/gpu/shim_memory.hpp"

namespace krylane::gpu {

// What MPI reads and writes. On the device it does not come from the executor's pool, whose memory other processes
// cannot map. Such memory is slow to get, and a set-up makes many exchanges, so blocks are used again.
class MessagePool {
 public:
  explicit MessagePool(Context& context) : stream_(stream_of(context)), is_on_device_(context.sends_from_device()) {}
  MessagePool(const MessagePool&) = delete;
  MessagePool& operator=(const MessagePool&) = delete;
  ~MessagePool() {
    static_cast<void>(KRYLANE_API(StreamSynchronize)(stream_));
    for (const Block& block : blocks_)
      static_cast<void>(is_on_device_ ? KRYLANE_API(Free)(block.memory) : free_pinned(block.memory));
  }

  void* take(std::size_t bytes) {
    constexpr std::size_t least = 1 << 16;
    const std::size_t size = std::bit_ceil(std::max(bytes, least));
    for (Block& block : blocks_) {
      if (block.size == size && !std::exchange(block.is_taken, true)) return block.memory;
    }
    void* memory = nullptr;
    check(is_on_device_ ? KRYLANE_API(Malloc)(&memory, size) : allocate_pinned(&memory, size),
          "find memory for messages");
    return blocks_.emplace_back(Block{memory, size, true}).memory;
  }

  // A copy from it may still be queued: its next exchange waits for the stream before MPI writes there.
  void give_back(void* memory) { std::ranges::find(blocks_, memory, &Block::memory)->is_taken = false; }

 private:
  struct Block {
    void* memory;
    std::size_t size;
    bool is_taken;
  };

  Stream stream_;
  bool is_on_device_;
  std::vector<Block> blocks_;
};

namespace {

MessagePool& pool_of(Context& context) {
  if (!context.message_pool()) context.message_pool() = std::make_shared<MessagePool>(context);
  return *context.message_pool();
}

class MessageMemory {
 public:
  MessageMemory(Context& context, std::size_t bytes)
      : pool_(pool_of(context)),
        stream_(stream_of(context)),
        bytes_(bytes),
        is_on_device_(context.sends_from_device()),
        memory_(bytes == 0 ? nullptr : pool_.take(bytes)) {}
  MessageMemory(const MessageMemory&) = delete;
  MessageMemory& operator=(const MessageMemory&) = delete;
  ~MessageMemory() {
    if (memory_ != nullptr) pool_.give_back(memory_);
  }

  void* data() const { return memory_; }
  void load(const void* from) { copy(memory_, from, KRYLANE_API(MemcpyDeviceToHost)); }
  void unload(void* to) const { copy(to, memory_, KRYLANE_API(MemcpyHostToDevice)); }

 private:
  void copy(void* to, const void* from, KRYLANE_API(MemcpyKind) if_pinned) const {
    if (bytes_ == 0) return;
    const auto kind = is_on_device_ ? KRYLANE_API(MemcpyDeviceToDevice) : if_pinned;
    check(KRYLANE_API(MemcpyAsync)(to, from, bytes_, kind, stream_), "copy a message");
  }

  MessagePool& pool_;
  Stream stream_;
  std::size_t bytes_;
  bool is_on_device_;
  void* memory_;
};

}  // namespace

struct Exchange::Relay {
  Relay(Context& context, std::size_t sent_bytes, std::size_t received_bytes)
      : sent(context, sent_bytes), received(context, received_bytes) {
    check(KRYLANE_API(EventCreateWithFlags)(&is_loaded, KRYLANE_API(EventDisableTiming)), "make an event");
  }
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() { static_cast<void>(KRYLANE_API(EventDestroy)(is_loaded)); }

  MessageMemory& outgoing() { return way == Way::forwards ? sent : received; }
  MessageMemory& incoming() { return way == Way::forwards ? received : sent; }

  MessageMemory sent;
  MessageMemory received;
  KRYLANE_API(Event_t) is_loaded = nullptr;
  Way way = Way::forwards;
  void* target = nullptr;
};

Exchange::Exchange(Context& context, std::vector<PeerRun> sent, std::vector<PeerRun> received, std::size_t item_bytes)
    : context_(context),
      sent_(std::move(sent)),
      received_(std::move(received)),
      item_bytes_(item_bytes),
      relay_(std::make_shared<Relay>(context, length_of(sent_) * item_bytes, length_of(received_) * item_bytes)) {}

void Exchange::begin(const void* from, void* to, Way way) {
  relay_->way = way;
  relay_->target = to;
  relay_->outgoing().load(from);
  check(KRYLANE_API(EventRecord)(relay_->is_loaded, stream_of(context_)), "mark its work");
}

// MPI knows nothing of the stream. The event also shows that the last exchange's messages have been unloaded.
void Exchange::end() {
  check(KRYLANE_API(EventSynchronize)(relay_->is_loaded), "finish its work");
  start(relay_->outgoing().data(), relay_->incoming().data(), relay_->way);
  context_.ranks().wait();
  relay_->incoming().unload(relay_->target);
}

}  // namespace krylane::gpu
