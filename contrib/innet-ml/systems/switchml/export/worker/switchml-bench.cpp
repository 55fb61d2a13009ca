// SPDX-License-Identifier: GPL-2.0-only
// One worker of a benchmark: it times AllReduces, and checks every sum against a plain one.

#include "switchml-client.h"
#include "switchml-design.h"

#include <chrono>
#include <cmath>
#include <cstdio>
#include <stdexcept>

using namespace ns3::innet;

namespace
{

struct Benchmark
{
    SwitchMlSocketOptions options;
    uint64_t elements = 1 << 20;
    uint64_t iterations = 3;
    bool floats = SWITCHML_DESIGN.floats;

    void Set(const std::string& assignment)
    {
        const std::string name = assignment.substr(0, assignment.find('='));
        if (name == "elements" || name == "iterations")
        {
            (name == "elements" ? elements : iterations) =
                ReadOptionNumber(assignment, 1, 1e9, true);
        }
        else if (assignment == "dtype=uint32" || assignment == "dtype=float32")
        {
            floats = assignment == "dtype=float32";
        }
        else
        {
            options.Set(assignment);
        }
    }
};

/// Any worker can work out any other's values. This is the finaliser of SplitMix64.
uint32_t
MakeValue(uint32_t /* type */, uint64_t rank, uint64_t position)
{
    uint64_t bits = (position << 16 | rank) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<uint32_t>(bits ^ (bits >> 31));
}

/// @return A bound on the magnitudes of the floats in a position's chunk: 2^-20 to 2^20.
double
GetScale(uint64_t position)
{
    return std::ldexp(1.0, static_cast<int>(position / SWITCHML_DESIGN.chunk % 41) - 20);
}

float
MakeValue(float /* type */, uint64_t rank, uint64_t position)
{
    return static_cast<int32_t>(MakeValue(uint32_t{}, rank, position)) * 0x1p-31 *
           GetScale(position);
}

bool
IsRight(uint32_t sum, uint64_t position)
{
    for (uint32_t rank = 0; rank < SWITCHML_DESIGN.workers; ++rank)
    {
        sum -= MakeValue(uint32_t{}, rank, position);
    }
    return sum == 0;
}

bool
IsRight(float sum, uint64_t position)
{
    double exact = 0;
    for (uint32_t rank = 0; rank < SWITCHML_DESIGN.workers; ++rank)
    {
        exact += MakeValue(float{}, rank, position);
    }
    const double quantising = GetQuantisedError(SWITCHML_DESIGN.workers) * GetScale(position);
    return std::abs(sum - exact) <= quantising + std::abs(exact) * 0x1p-23;
}

/// @return Whether every sum was right.
template <typename Value>
bool
Run(const Benchmark& benchmark)
{
    SwitchMlClient worker(SWITCHML_DESIGN, benchmark.options);
    const uint32_t rank = benchmark.options.rank;
    std::vector<Value> values(benchmark.elements);
    std::chrono::duration<double> time{};
    uint64_t wrong = 0;
    for (uint64_t iteration = 0; iteration < benchmark.iterations; ++iteration)
    {
        // Each iteration has other values, and starts at the start of a chunk.
        const uint64_t first =
            (iteration + 1000 * benchmark.options.job) * 1009 * SWITCHML_DESIGN.chunk;
        for (uint64_t i = 0; i < values.size(); ++i)
        {
            values[i] = MakeValue(Value{}, rank, first + i);
        }
        const auto start = std::chrono::steady_clock::now();
        worker.AllReduce(values.data(), values.data(), values.size());
        time += std::chrono::steady_clock::now() - start;
        for (uint64_t i = 0; i < values.size(); ++i)
        {
            wrong += IsRight(values[i], first + i) ? 0 : 1;
        }
    }
    const double total = static_cast<double>(benchmark.elements * benchmark.iterations);
    std::printf("%s: job %u rank %u: %llu wrong of %.0f %s sums, %llu resends, %.4g elements/s\n",
                wrong == 0 ? "PASS" : "FAIL",
                benchmark.options.job,
                rank,
                static_cast<unsigned long long>(wrong),
                total,
                benchmark.floats ? "float32" : "uint32",
                static_cast<unsigned long long>(worker.GetResends()),
                total / time.count());
    return wrong == 0;
}

} // namespace

int
main(int argc, char** argv)
{
    try
    {
        Benchmark benchmark;
        benchmark.options.ReadEnvironment();
        for (int i = 1; i < argc; ++i)
        {
            const std::string word = argv[i];
            if (word == "--help" || word == "-h")
            {
                std::printf("usage: %s [flags]\n"
                            "  --elements=1048576  of one AllReduce\n"
                            "  --iterations=3      AllReduces\n"
                            "  --dtype=TYPE        uint32 or float32; by default the design's\n%s",
                            argv[0],
                            SwitchMlSocketOptions::HELP);
                return 0;
            }
            benchmark.Set(word.substr(word.rfind("--", 0) == 0 ? 2 : 0));
        }
        return (benchmark.floats ? Run<float>(benchmark) : Run<uint32_t>(benchmark)) ? 0 : 1;
    }
    catch (const std::exception& error)
    {
        std::fprintf(stderr, "FAIL: %s\n", error.what());
        return dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
    }
}
