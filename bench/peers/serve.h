// The C++ end of the protocol that internal/harness/process.go describes. A peer
// lists its entries and calls serve; the harness supplies inputs and checks results.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>

using Bytes = std::span<const char>;

template <class T> Bytes bytes_of(const T* values, size_t n) {
  return {reinterpret_cast<const char*>(values), n * sizeof(T)};
}

// A Job's input stays valid for as long as the Trial made from it.
struct Job {
  size_t size;
  Bytes bytes;

  template <class T> std::span<const T> input() const {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
};

// A Trial is one piece of work, set up to be timed many times. The clock runs over
// start and wait alone.
struct Trial {
  virtual ~Trial() = default;
  virtual void reset() {}
  virtual void start() = 0;
  virtual void wait() {}
  virtual Bytes result() = 0;
};

using Opener = std::function<std::unique_ptr<Trial>(const Job&)>;

template <class T, class... Settings> Opener entry(Settings... settings) {
  return [=](const Job& job) { return std::make_unique<T>(job, settings...); };
}

[[noreturn]] inline void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::_Exit(1);
}

// The harness sets the thread count of every side through OpenMP's variable.
inline int threads() {
  const char* count = std::getenv("OMP_NUM_THREADS");
  if (!count) fail("OMP_NUM_THREADS is not set");
  return std::atoi(count);
}

inline long long time_trial(Trial& trial, int calls) {
  trial.reset();
  auto begin = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; i++) trial.start();
  trial.wait();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - begin).count();
}

inline int serve(const std::map<std::string, Opener>& entries) {
  std::unique_ptr<char[]> input;
  std::unique_ptr<Trial> trial;
  char line[256], name[128];
  size_t size, length;
  int calls = 0;
  while (std::fgets(line, sizeof line, stdin)) {
    std::string request = line;
    if (!trial && std::sscanf(line, "open %127s %zu %d %zu", name, &size, &calls, &length) == 4) {
      if (!entries.contains(name)) fail(std::string("no entry ") + name);
      input.reset(new char[length]);
      if (std::fread(input.get(), 1, length, stdin) != length) fail("the input ends early");
      trial = entries.at(name)(Job{size, {input.get(), length}});
      std::puts("0");
    } else if (trial && request == "run\n") {
      std::printf("%lld\n", time_trial(*trial, calls));
    } else if (trial && request == "close\n") {
      Bytes result = trial->result();
      std::printf("%zu\n", result.size());
      std::fwrite(result.data(), 1, result.size(), stdout);
      trial.reset();
      input.reset();
    } else {
      fail("unexpected request: " + request);
    }
    std::fflush(stdout);
  }
  return 0;
}
