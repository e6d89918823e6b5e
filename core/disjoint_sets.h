#pragma once

#include <numeric>
#include <vector>

#include "core/text.h"

namespace starctl {

// Union-find over nodes numbered from 0.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  std::size_t find(std::size_t node) {
    while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
    return node;
  }

  // Returns false if the nodes were already connected.
  bool join(std::size_t a, std::size_t b) {
    const std::size_t root = find(a);
    const std::size_t other = find(b);
    parent_[root] = other;
    return root != other;
  }

 private:
  std::vector<std::size_t> parent_;
};

}  // namespace starctl
