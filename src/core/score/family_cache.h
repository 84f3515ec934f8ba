#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/score/score.h"

namespace pdabc {

// A family's score, and the gain of every single change to it.
struct Neighbourhood {
  double score = 0.0;
  std::vector<double> gains;       // By slot.
  std::vector<Step> improvements;  // Best first.
};

// Neighbourhoods by key, within a byte budget. They depend on the key alone, so what the cache
// holds or drops never changes a result.
class FamilyCache {
 public:
  using Entry = std::shared_ptr<const Neighbourhood>;

  explicit FamilyCache(std::size_t max_bytes) : shard_bytes_(max_bytes / kShards) {}

  template <typename Compute>
  Entry find(std::uint64_t key, const Compute& compute) {
    Shard& shard = shards_[key >> 60U];
    std::unique_lock<std::mutex> lock(shard.mutex);
    if (const Entry& found = shard.slot_for(key).second) return found;
    lock.unlock();
    Entry entry = compute();
    lock.lock();
    if (shard.bytes > shard_bytes_) shard.clear();
    shard.insert(key, entry);
    return entry;
  }

 private:
  static constexpr std::size_t kShards = 16;
  static constexpr std::size_t kEntryOverhead = 400;

  // A table with open addressing, at most half full: most look-ups cost one miss of the CPU's
  // cache.
  struct Shard {
    using Slot = std::pair<std::uint64_t, Entry>;

    Slot& slot_for(std::uint64_t key) {
      const std::size_t mask = slots.size() - 1;
      std::size_t place = key & mask;
      while (slots[place].second && slots[place].first != key) place = (place + 1) & mask;
      return slots[place];
    }

    void insert(std::uint64_t key, const Entry& entry) {
      if (2 * ++n_entries > slots.size()) {
        for (Slot& old : std::exchange(slots, std::vector<Slot>(2 * slots.size()))) {
          if (old.second) slot_for(old.first).swap(old);
        }
      }
      slot_for(key) = {key, entry};
      bytes += kEntryOverhead + entry->gains.size() * sizeof(double);
    }

    void clear() {
      slots.assign(slots.size(), {});
      n_entries = bytes = 0;
    }

    std::mutex mutex;
    std::vector<Slot> slots = std::vector<Slot>(32);
    std::size_t n_entries = 0;
    std::size_t bytes = 0;
  };

  std::size_t shard_bytes_;
  std::array<Shard, kShards> shards_;
};

}  // namespace pdabc
