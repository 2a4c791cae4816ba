#include "backends/local/panel_store.h"

#include <cstdint>
#include <cstring>

namespace unmix {

PanelStore::PanelStore(const StoreShape& shape, std::shared_ptr<MemoryBudget> budget)
    : shape_(shape), budget_(std::move(budget)) {
  const Index n_bytes = shape.get_byte_count();
  if (budget_ && !budget_->try_reserve(n_bytes)) {
    file_.emplace(n_bytes);
    return;
  }
  buffer_ = {1, n_bytes, n_bytes};
  memory_ = buffer_.get_rows().data;
}

PanelStore::PanelStore(const StoreShape& shape, std::span<const std::byte> bytes)
    : shape_(shape), memory_(const_cast<std::byte*>(bytes.data())) {
  const Index n_bytes = shape.get_byte_count();
  if (std::ssize(bytes) < n_bytes)
    throw Error("truncated sample store: the buffer is smaller than its shape requires");
  // The kernels take unaligned vectors, but not unaligned values.
  if (reinterpret_cast<std::uintptr_t>(memory_) % sizeof(double) == 0) return;
  buffer_ = {1, n_bytes, n_bytes};
  memory_ = static_cast<std::byte*>(std::memcpy(buffer_.get_rows().data, bytes.data(), n_bytes));
}

PanelStore::~PanelStore() {
  if (budget_ && is_in_memory()) budget_->release_bytes(shape_.get_byte_count());
}

}  // namespace unmix
