#pragma once

#include <filesystem>

#include "tests/support/program.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace starctl {

inline const std::string kCorpus = SOURCE_DIR "/../shared/corpus/";

// Real machines' output has other people's licences, so it is read where it lies and is no part of the project.
class CorpusTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kCorpus)) lacks("the corpus is not beside the checkout");
  }
};

}  // namespace starctl
